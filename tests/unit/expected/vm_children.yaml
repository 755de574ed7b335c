# A VM that sets every field, and all that it gives.
---
settings:
  runner_data_storage_class: small
  cpu_overcommit: 7
  ram_overcommit: 1.1
  load_balancer_service: {labels: {site: north, dropped: a}, annotations: {lb.example/pool: desks}}
  logging_properties: "overridden=true"
  allowed_images: [registry.example/*]
  allow: [logging, node_name, user_network, volume_sources, service_metadata]
pools:
  - {kind: VmPool, metadata: {name: lab}, spec: {loginOnAssignment: true}}
vm:
  apiVersion: vmoperator.jdrupes.org/v1
  kind: VirtualMachine
  metadata: {name: "off", namespace: lab, uid: uid-1, generation: 6}
  status: {assignment: {pool: lab, user: "007"}}
  spec:
    image: {repository: registry.example, path: runner, version: "5", pullPolicy: Never}
    runnerTemplate: {source: Lab.ftl.yaml, update: false}
    guestShutdownStops: true
    nodeName: node-1
    nodeSelector: {kvm: "yes"}
    affinity: {podAntiAffinity: {}}
    loggingProperties: .level=INFO
    loadBalancerService: {labels: {dropped: null, app.kubernetes.io/instance: other}, annotations: {lb.example/pool: lab}}
    cloudInit: {metaData: {local-hostname: bench}, userData: {runcmd: [[echo, "no"]]}, networkConfig: {version: 2}}
    vm:
      state: Running
      machineUuid: 00000000-0000-4000-8000-000000000001
      useTpm: true
      firmware: secure
      bootMenu: true
      powerdownTimeout: 30
      cpuModel: max,vmx=on
      cpuTopology: {sockets: 2, threadsPerCore: 3}
      currentCpus: 3
      maximumRam: 12G
      currentRam: 11G
      rtcBase: localtime
      rtcClock: vm
      networks: [{tap: {mac: "52:54:00:00:00:01"}}, {user: {device: e1000, net: 10.1.0.0/24}}]
      disks:
        - bootindex: 2
          volumeClaimTemplate:
            metadata: {name: root, labels: {not: copied}, annotations: {backup: nightly}}
            spec: {resources: {requests: {storage: 9Gi}}}
        - {cdrom: {image: setup.iso}, bootindex: 0}
        - volumeClaimTemplate:
            spec: {volumeName: scratch, resources: {requests: {storage: 1Gi}}}
      display:
        outputs: 2
        loggedInUser: kiosk
        spice: {port: 5999, usbRedirects: 0, streamingVideo: "off", server: lab.example, proxyUrl: "http://proxy.example"}
runner_config:
  /Runner:
    dataDir: /var/local/vm-data
    template: Lab.ftl.yaml
    updateTemplate: false
    guestShutdownStops: true
    resetCounter: 0
    cloudInit:
      metaData: {instance-id: v6, local-hostname: bench}
      userData: {runcmd: [[echo, "no"]]}
      networkConfig: {version: 2}
    vm:
      name: "off"
      uuid: 00000000-0000-4000-8000-000000000001
      useTpm: true
      firmware: secure
      bootMenu: true
      powerdownTimeout: 30
      cpuModel: max,vmx=on
      sockets: 2
      diesPerSocket: 0
      coresPerDie: 0
      threadsPerCore: 3
      maximumCpus: 6
      currentCpus: 3
      maximumRam: 11445 MiB
      currentRam: 11 GB
      rtcBase: localtime
      rtcClock: vm
      network:
        - {type: tap, device: virtio-net, bridge: br0, mac: "52:54:00:00:00:01"}
        - {type: user, device: e1000, net: 10.1.0.0/24}
      drives:
        - {type: raw, resource: /dev/root-disk, bootindex: 2}
        - {type: ide-cd, file: /var/local/vmop-image-repository/setup.iso, bootindex: 0}
        - {type: raw, resource: /dev/disk-1}
      display: {outputs: 2, loggedInUser: "007", spice: {port: 5999, usbRedirects: 0, streamingVideo: "off"}}
expected:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: "off"
      namespace: lab
      labels: &base {app.kubernetes.io/name: vm-runner, app.kubernetes.io/instance: "off", app.kubernetes.io/managed-by: vm-operator}
      ownerReferences:
        - &owner {apiVersion: vmoperator.jdrupes.org/v1, kind: VirtualMachine, name: "off", uid: uid-1, controller: false}
    data: {logging.properties: .level=INFO}
  - apiVersion: v1
    kind: Secret
    metadata:
      name: off-display-secret
      namespace: lab
      labels: {app.kubernetes.io/name: vm-runner, app.kubernetes.io/instance: "off", app.kubernetes.io/component: display-secret}
    type: Opaque
    stringData: {password-expiry: now}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: off-runner-data, namespace: lab, labels: *base}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, storageClassName: small}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: off-root-disk, namespace: lab, labels: *base, annotations: {backup: nightly}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Gi}}, volumeMode: Block}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: off-disk-1, namespace: lab, labels: *base}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeMode: Block, volumeName: scratch}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: "off"
      namespace: lab
      labels: {<<: *base, app.kubernetes.io/component: vm-runner}
      ownerReferences: [{<<: *owner, blockOwnerDeletion: true}]
    spec:
      containers:
        - name: "off"
          image: registry.example/runner:5
          imagePullPolicy: Never
          ports: [{name: spice, containerPort: 5999, protocol: TCP}]
          securityContext: {privileged: true}
          volumeMounts:
            - {name: config, mountPath: /etc/opt/vmrunner}
            - {name: runner-data, mountPath: /var/local/vm-data}
            - {name: vmop-image-repository, mountPath: /var/local/vmop-image-repository}
          volumeDevices: [{name: root-disk, devicePath: /dev/root-disk}, {name: disk-1, devicePath: /dev/disk-1}]
          resources: {requests: {cpu: 429m, memory: 10G}}
      volumes:
        - {name: config, projected: {sources: [{configMap: {name: "off"}}, {secret: {name: off-display-secret}}]}}
        - {name: vmop-image-repository, persistentVolumeClaim: {claimName: vmop-image-repository}}
        - {name: runner-data, persistentVolumeClaim: {claimName: off-runner-data}}
        - {name: root-disk, persistentVolumeClaim: {claimName: off-root-disk}}
        - {name: disk-1, persistentVolumeClaim: {claimName: off-disk-1}}
      hostNetwork: true
      serviceAccountName: vm-runner
      terminationGracePeriodSeconds: 35
      restartPolicy: OnFailure
      nodeName: node-1
      nodeSelector: {kvm: "yes"}
      affinity: {podAntiAffinity: {}}
  - apiVersion: v1
    kind: Service
    metadata:
      name: "off"
      namespace: lab
      labels: {<<: *base, site: north}
      annotations: {lb.example/pool: lab}
      ownerReferences: [*owner]
    spec:
      type: LoadBalancer
      ports: [{name: spice, port: 5999}]
      selector: {app.kubernetes.io/name: vm-runner, app.kubernetes.io/instance: "off"}
