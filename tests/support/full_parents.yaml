# Parents with many fields, all of which VictoriaMetrics 1.112 and Alertmanager 0.28 can run. By kind and name.
VMSingle/store:
  <<: &pod
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}
    tolerations: [{key: monitoring, operator: Exists, value: ""}]
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
    nodeSelector: {disk: fast}
    hostAliases: [{ip: 192.0.2.1, hostnames: [old.example]}]
    dnsConfig: {options: [{name: ndots, value: "2"}]}
    hostNetwork: false
    imagePullSecrets: [{name: pull}]
    podMetadata: {labels: {team: platform}, annotations: {note: pod}}
    resources: {requests: {cpu: 0.5}, limits: {memory: 1.5Gi}}
    extraEnvs: [{name: TZ, value: UTC}, {name: EMPTY, value: ""}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
    secrets: [login]
    configMaps: [rules]
    volumes: [{name: scratch, emptyDir: {sizeLimit: 1024Mi}}]
    volumeMounts: [{name: scratch, mountPath: /scratch, readOnly: false}]
    containers: [{name: helper, image: helper, ports: [{containerPort: 7000}]}]
    readinessProbe: {initialDelaySeconds: 0, periodSeconds: 3}
    useStrictSecurity: true
    disableAutomountServiceAccountToken: true
    serviceSpec: {metadata: {labels: {edge: "yes"}}, spec: {ports: [{name: web, port: 80, targetPort: 8000}]}}
    serviceScrapeSpec: {endpoints: [{port: http, interval: 10s}], sampleLimit: 9000}
    networkPolicy: {ingress: [{from: [{podSelector: {}}], ports: [{port: http}]}]}
  managedMetadata: &managed {labels: {team: platform}, annotations: {note: managed}}
  logLevel: WARN
  logFormat: json
  retentionPeriod: 30d
  storage: {storageClassName: "", resources: {requests: {storage: 1.5Gi}}}
  insertPorts: &insert {graphitePort: "2003", influxPort: "8089", openTSDBPort: "4242", openTSDBHTTPPort: "4243"}
  ingestOnlyMode: false
  configReloadAuthKeySecret: &token {name: login, key: token}
  inlineRelabelConfig: &relabel [{action: drop, sourceLabels: [__name__], regex: go_.*}]
  relabelConfig: {name: rules, key: relabel.yaml}
  streamAggrConfig: &aggregation
    {keepInput: true, dropInput: true, ignoreOldSamples: true, enableWindows: true, ignoreFirstIntervals: 1, dedupInterval: 10s,
     dropInputLabels: [replica, zone], rules: [{match: up, interval: 1m, outputs: [min]}]}
VLSingle/logs:
  <<: *pod
  retentionPeriod: 7d
  logNewStreams: true
  storage: {resources: {requests: {storage: 1Gi}}}
  syslogSpec:
    tcpListeners:
      - {listenPort: 5514, streamFields: '["a","b"]', tlsConfig: {certSecret: &cert {name: login, key: cert}, keySecret: &key {name: login, key: key}}}
    udpListeners: [{listenPort: 5514, tenantID: "1:0"}]
VMCluster/big:
  managedMetadata: *managed
  retentionPeriod: "1"
  replicationFactor: 2
  license: {keyRef: *token}
  downsampling: {rules: [{filter: up, periods: [{offset: 30d, interval: 5m}]}]}
  requestsLoadBalancer: {enabled: true, spec: {<<: *pod, hpa: &hpa {minReplicas: 2, maxReplicas: 4, behaviour: {scaleUp: {stabilizationWindowSeconds: 0}}}}}
  vmstorage:
    <<: *pod
    replicaCount: 2
    retentionFilters: [{filter: up, retention: 3d}]
    storage: &claim {volumeClaimTemplate: {metadata: {labels: {backup: daily}}, spec: {resources: {requests: {storage: 2Gi}}}}}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}
    podDisruptionBudget: &budget {maxUnavailable: 1}
  vmselect: {<<: *pod, hpa: *hpa, clusterNativeListenPort: "8401", extraStorageNodes: [{addr: "old.example:8401"}]}
  vminsert:
    insertPorts: *insert
    rollingUpdate: {maxSurge: 1}
    serviceSpec: {useAsDefault: true, spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
VMAgent/shards:
  <<: *pod
  managedMetadata: *managed
  statefulMode: true
  statefulStorage: *claim
  shardCount: 2
  hpa: *hpa
  podDisruptionBudget: *budget
  insertPorts: *insert
  configReloadAuthKeySecret: *token
  inlineRelabelConfig: *relabel
  streamAggrConfig: *aggregation
  remoteWriteSettings: {flushInterval: 2s, maxBlockSize: 8388608, showURL: true, queues: 2, useMultiTenantMode: true, label: {a: "x,y", b: z}}
  remoteWrite:
    - url: https://127.0.0.1:1/write?names=a,b
      basicAuth: &basic {username: {name: login, key: user}, password: *token}
      tlsConfig: &tls {ca: {secret: *cert}, cert: {secret: *cert}, keySecret: *key, serverName: store.example}
      headers: ["X-One: a,b", "X-Two: c"]
      sendTimeout: 30s
      maxDiskUsage: 1GB
    - url: http://127.0.0.1:2/write
      bearerTokenSecret: *token
      headers: ["X-Face: :-("]
      forceVMProto: true
      urlRelabelConfig: {name: rules, key: empty.yaml}
      streamAggrConfig: *aggregation
    - url: http://127.0.0.1:3/write
      oauth2: &oauth2 {client_id: {secret: {name: login, key: user}}, client_secret: *token, token_url: "http://127.0.0.1:4/token", scopes: [read, write]}
      proxyURL: http://127.0.0.1:5
      tlsConfig: {insecureSkipVerify: true}
VMAgent/nodes:
  daemonSetMode: true
  useStrictSecurity: true
  ingestOnlyMode: true
  daemonSetRollingUpdateStrategyBehavior: {maxUnavailable: 2}
  serviceScrapeSpec: {endpoints: [{port: other, bearerTokenSecret: *token}], podTargetLabels: [team]}
  remoteWrite: [{url: "https://127.0.0.1:1/write", basicAuth: *basic, tlsConfig: *tls}]
VMAlert/rules:
  <<: *pod
  selectAllByDefault: true
  evaluationInterval: 30s
  externalLabels: {a: "x,y", b: z}
  rulePath: [/scratch/*.yaml]
  configReloadAuthKeySecret: *token
  datasource: {url: "https://127.0.0.1:1", basicAuth: *basic, tlsConfig: *tls, headers: ["X-One: a", "X-Two: b"]}
  remoteWrite: {url: "http://127.0.0.1:2", oauth2: *oauth2, concurrency: 2, flushInterval: 10s, maxBatchSize: 500, maxQueueSize: 1000}
  remoteRead: {url: "http://127.0.0.1:3", bearerTokenSecret: *token, lookback: 2h}
  notifiers:
    - {url: "https://127.0.0.1:4", basicAuth: *basic, tlsConfig: *tls, headers: ["X-One: a,b"]}
    - {url: "http://127.0.0.1:5", oauth2: *oauth2}
    - {selector: {labelSelector: {}}}
VMAlertmanager/pager:
  <<: *pod
  replicaCount: 2
  storage: *claim
  retention: 240h
  routePrefix: /am
  externalURL: https://alerts.example/am
  logLevel: DEBUG
  logFormat: json
  additionalPeers: ["127.0.0.1:6"]
  extraArgs: {cluster.peer-timeout: 20s}
  templates: [{name: rules, key: title.tmpl}]
  webConfig: {tls_server_config: &server {cert_secret_ref: *cert, key_secret_ref: *key}}
  gossipConfig: {tls_server_config: *server, tls_client_config: *server}
VMAuth/gate:
  <<: *pod
  hpa: *hpa
  internalListenPort: "8426"
  useProxyProtocol: true
  configReloadAuthKeySecret: *token
  unauthorizedUserAccessSpec: {url_prefix: "https://127.0.0.1:1", tlsConfig: {ca: {secret: *cert}}}
  ingress: {class_name: nginx, tlsHosts: [metrics.example], tlsSecretName: login, extraTls: [{hosts: [other.example]}]}
VLogs/old:
  <<: *pod
  retentionPeriod: "2"
  futureRetention: 3d
  storage: {resources: {requests: {storage: 1Gi}}}
VTSingle/traces:
  <<: *pod
  retentionMaxDiskSpaceUsageBytes: 1GB
  storage: {resources: {requests: {storage: 1Gi}}}
VLCluster/logs:
  managedMetadata: *managed
  license: {keyRef: *token}
  requestsLoadBalancer: {enabled: true, disableInsertBalancing: true, spec: {hpa: *hpa}}
  vlstorage: {<<: *pod, replicaCount: 2, storage: *claim, retentionPeriod: 30d, maintenanceInsertNodeIDs: [1], podDisruptionBudget: *budget}
  vlselect: {hpa: *hpa, extraStorageNodes: [{addr: "old.example:9491"}]}
  vlinsert:
    syslogSpec: &syslog {tcpListeners: [{listenPort: 5514, tlsConfig: {certSecret: *cert, keySecret: *key}}], udpListeners: [{listenPort: 5514}]}
VTCluster/traces:
  requestsLoadBalancer: {enabled: true, spec: {extraArgs: {responseTimeout: 1m, idleConnTimeout: 2m}}}
  storage: {hpa: *hpa, storage: *claim, logIngestedRows: true}
  select: {rollingUpdate: {maxSurge: 1}}
  insert: {<<: *pod}
VLAgent/queue:
  replicaCount: 2
  storage: *claim
  syslogSpec: *syslog
  podDisruptionBudget: *budget
  remoteWriteSettings: {flushInterval: 2s, maxBlockSize: 8MB, queues: 2}
  remoteWrite:
    - {url: "https://127.0.0.1:1", basicAuth: *basic, tlsConfig: {caSecretKeyRef: *cert, serverName: logs.example}, headers: ["X-One: a,b"]}
    - url: http://127.0.0.1:2
      maxDiskUsage: 1GB
      oauth2: {clientIDSecret: {name: login, key: user}, clientSecret: *token, tokenURL: "http://127.0.0.1:4", endpointParams: {a: b}}
VLAgent/nodes:
  <<: *pod
  k8sCollector: {enabled: true, extraFields: '{"a":"b"}', msgFields: [msg], includeNodeLabels: true}
  remoteWrite: [{url: "http://127.0.0.1:1", bearerTokenSecret: *token}]
