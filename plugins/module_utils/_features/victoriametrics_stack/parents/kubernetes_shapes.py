"""The fields of the Kubernetes types that a parent embeds, in the notation of `shapes.py`.

A test holds them to the API server's OpenAPI document. Only the fields that our rules read are marked as required.
"""

from __future__ import annotations

KUBERNETES_SHAPES = {
    "AWSElasticBlockStoreVolumeSource": "fsType partition:int readOnly:bool volumeID",
    "Affinity": "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity",
    "AppArmorProfile": "localhostProfile type",
    "AzureDiskVolumeSource": "cachingMode diskName diskURI fsType kind readOnly:bool",
    "AzureFileVolumeSource": "readOnly:bool secretName shareName",
    "CSIVolumeSource": "driver fsType nodePublishSecretRef:LocalObjectReference readOnly:bool volumeAttributes:{str}",
    "Capabilities": "add:[str] drop:[str]",
    "CephFSVolumeSource": "monitors:[str] path readOnly:bool secretFile secretRef:LocalObjectReference user",
    "CinderVolumeSource": "fsType readOnly:bool secretRef:LocalObjectReference volumeID",
    "ClientIPConfig": "timeoutSeconds:int",
    "ClusterTrustBundleProjection": "labelSelector:LabelSelector name optional:bool path signerName",
    "ConfigMapEnvSource": "name optional:bool",
    "ConfigMapKeySelector": "key name optional:bool",
    "ConfigMapProjection": "items:[KeyToPath] name optional:bool",
    "ConfigMapVolumeSource": "defaultMode:int items:[KeyToPath] name optional:bool",
    "Container": (
        "args:[str] command:[str] env:[EnvVar] envFrom:[EnvFromSource] image imagePullPolicy lifecycle:Lifecycle "
        "livenessProbe:Probe name! ports:[ContainerPort] readinessProbe:Probe resizePolicy:[ContainerResizePolicy] "
        "resources:ResourceRequirements restartPolicy restartPolicyRules:[ContainerRestartRule] "
        "securityContext:SecurityContext startupProbe:Probe stdin:bool stdinOnce:bool terminationMessagePath "
        "terminationMessagePolicy tty:bool volumeDevices:[VolumeDevice] volumeMounts:[VolumeMount] workingDir"
    ),
    "ContainerPort": "containerPort!:int hostIP hostPort:int name protocol",
    "ContainerResizePolicy": "resourceName restartPolicy",
    "ContainerResourceMetricSource": "container name target:MetricTarget",
    "ContainerRestartRule": "action exitCodes:ContainerRestartRuleOnExitCodes",
    "ContainerRestartRuleOnExitCodes": "operator values:[int]",
    "CrossVersionObjectReference": "apiVersion kind name",
    "DownwardAPIProjection": "items:[DownwardAPIVolumeFile]",
    "DownwardAPIVolumeFile": "fieldRef:ObjectFieldSelector mode:int path resourceFieldRef:ResourceFieldSelector",
    "DownwardAPIVolumeSource": "defaultMode:int items:[DownwardAPIVolumeFile]",
    "EmptyDirVolumeSource": "medium sizeLimit:quantity",
    "EnvFromSource": "configMapRef:ConfigMapEnvSource prefix secretRef:SecretEnvSource",
    "EnvVar": "name! value valueFrom:EnvVarSource",
    "EnvVarSource": (
        "configMapKeyRef:ConfigMapKeySelector fieldRef:ObjectFieldSelector fileKeyRef:FileKeySelector "
        "resourceFieldRef:ResourceFieldSelector secretKeyRef:SecretKeySelector"
    ),
    "EphemeralVolumeSource": "volumeClaimTemplate:PersistentVolumeClaimTemplate",
    "ExecAction": "command:[str]",
    "ExternalMetricSource": "metric:MetricIdentifier target:MetricTarget",
    "FCVolumeSource": "fsType lun:int readOnly:bool targetWWNs:[str] wwids:[str]",
    "FileKeySelector": "key optional:bool path volumeName",
    "FlexVolumeSource": "driver fsType options:{str} readOnly:bool secretRef:LocalObjectReference",
    "FlockerVolumeSource": "datasetName datasetUUID",
    "GCEPersistentDiskVolumeSource": "fsType partition:int pdName readOnly:bool",
    "GRPCAction": "port:int service",
    "GitRepoVolumeSource": "directory repository revision",
    "GlusterfsVolumeSource": "endpoints path readOnly:bool",
    "HPAScalingPolicy": "periodSeconds:int type value:int",
    "HPAScalingRules": "policies:[HPAScalingPolicy] selectPolicy stabilizationWindowSeconds:int tolerance:quantity",
    "HTTPGetAction": "host httpHeaders:[HTTPHeader] path port:int|str scheme",
    "HTTPHeader": "name value",
    "HTTPIngressPath": "backend:IngressBackend path pathType",
    "HTTPIngressRuleValue": "paths:[HTTPIngressPath]",
    "HorizontalPodAutoscalerBehavior": "scaleDown:HPAScalingRules scaleUp:HPAScalingRules",
    "HostAlias": "hostnames:[str] ip",
    "HostPathVolumeSource": "path type",
    "IPBlock": "cidr except:[str]",
    "ISCSIVolumeSource": (
        "chapAuthDiscovery:bool chapAuthSession:bool fsType initiatorName iqn iscsiInterface lun:int portals:[str] "
        "readOnly:bool secretRef:LocalObjectReference targetPortal"
    ),
    "ImageVolumeSource": "pullPolicy reference",
    "IngressBackend": "resource:TypedLocalObjectReference service:IngressServiceBackend",
    "IngressRule": "host http:HTTPIngressRuleValue",
    "IngressServiceBackend": "name port:ServiceBackendPort",
    "IngressTLS": "hosts:[str] secretName",
    "KeyToPath": "key mode:int path",
    "LabelSelector": "matchExpressions:[LabelSelectorRequirement] matchLabels:{str}",
    "LabelSelectorRequirement": "key operator values:[str]",
    "Lifecycle": "postStart:LifecycleHandler preStop:LifecycleHandler stopSignal",
    "LifecycleHandler": "exec:ExecAction httpGet:HTTPGetAction sleep:SleepAction tcpSocket:TCPSocketAction",
    "LocalObjectReference": "name",
    "MetricIdentifier": "name selector:LabelSelector",
    "MetricSpec": (
        "containerResource:ContainerResourceMetricSource external:ExternalMetricSource object:ObjectMetricSource "
        "pods:PodsMetricSource resource:ResourceMetricSource type"
    ),
    "MetricTarget": "averageUtilization:int averageValue:quantity type value:quantity",
    "NFSVolumeSource": "path readOnly:bool server",
    "NetworkPolicyEgressRule": "ports:[NetworkPolicyPort] to:[NetworkPolicyPeer]",
    "NetworkPolicyIngressRule": "from:[NetworkPolicyPeer] ports:[NetworkPolicyPort]",
    "NetworkPolicyPeer": "ipBlock:IPBlock namespaceSelector:LabelSelector podSelector:LabelSelector",
    "NetworkPolicyPort": "endPort:int port:int|str protocol",
    "NodeAffinity": (
        "preferredDuringSchedulingIgnoredDuringExecution:[PreferredSchedulingTerm] "
        "requiredDuringSchedulingIgnoredDuringExecution:NodeSelector"
    ),
    "NodeSelector": "nodeSelectorTerms:[NodeSelectorTerm]",
    "NodeSelectorRequirement": "key operator values:[str]",
    "NodeSelectorTerm": "matchExpressions:[NodeSelectorRequirement] matchFields:[NodeSelectorRequirement]",
    "ObjectFieldSelector": "apiVersion fieldPath",
    "ObjectMetricSource": "describedObject:CrossVersionObjectReference metric:MetricIdentifier target:MetricTarget",
    "PersistentVolumeClaimSpec": (
        "accessModes:[str] dataSource:TypedLocalObjectReference dataSourceRef:TypedObjectReference "
        "resources:VolumeResourceRequirements selector:LabelSelector storageClassName volumeAttributesClassName "
        "volumeMode volumeName"
    ),
    "PersistentVolumeClaimTemplate": "metadata:Metadata spec:PersistentVolumeClaimSpec",
    "PersistentVolumeClaimVolumeSource": "claimName readOnly:bool",
    "PhotonPersistentDiskVolumeSource": "fsType pdID",
    "PodAffinity": (
        "preferredDuringSchedulingIgnoredDuringExecution:[WeightedPodAffinityTerm] "
        "requiredDuringSchedulingIgnoredDuringExecution:[PodAffinityTerm]"
    ),
    "PodAffinityTerm": (
        "labelSelector:LabelSelector matchLabelKeys:[str] mismatchLabelKeys:[str] namespaceSelector:LabelSelector "
        "namespaces:[str] topologyKey"
    ),
    "PodAntiAffinity": (
        "preferredDuringSchedulingIgnoredDuringExecution:[WeightedPodAffinityTerm] "
        "requiredDuringSchedulingIgnoredDuringExecution:[PodAffinityTerm]"
    ),
    "PodCertificateProjection": (
        "certificateChainPath credentialBundlePath keyPath keyType maxExpirationSeconds:int signerName"
    ),
    "PodDNSConfig": "nameservers:[str] options:[PodDNSConfigOption] searches:[str]",
    "PodDNSConfigOption": "name value",
    "PodReadinessGate": "conditionType",
    "PodSecurityContext": (
        "appArmorProfile:AppArmorProfile fsGroup:int fsGroupChangePolicy runAsGroup:int runAsNonRoot:bool "
        "runAsUser:int seLinuxChangePolicy seLinuxOptions:SELinuxOptions seccompProfile:SeccompProfile "
        "supplementalGroups:[int] supplementalGroupsPolicy sysctls:[Sysctl] "
        "windowsOptions:WindowsSecurityContextOptions"
    ),
    "PodsMetricSource": "metric:MetricIdentifier target:MetricTarget",
    "PortworxVolumeSource": "fsType readOnly:bool volumeID",
    "PreferredSchedulingTerm": "preference:NodeSelectorTerm weight:int",
    "Probe": (
        "exec:ExecAction failureThreshold:int grpc:GRPCAction httpGet:HTTPGetAction initialDelaySeconds:int "
        "periodSeconds:int successThreshold:int tcpSocket:TCPSocketAction terminationGracePeriodSeconds:int "
        "timeoutSeconds:int"
    ),
    "ProjectedVolumeSource": "defaultMode:int sources:[VolumeProjection]",
    "QuobyteVolumeSource": "group readOnly:bool registry tenant user volume",
    "RBDVolumeSource": "fsType image keyring monitors:[str] pool readOnly:bool secretRef:LocalObjectReference user",
    "ResourceClaim": "name request",
    "ResourceFieldSelector": "containerName divisor:quantity resource",
    "ResourceMetricSource": "name target:MetricTarget",
    "ResourceRequirements": "claims:[ResourceClaim] limits:{quantity} requests:{quantity}",
    "SELinuxOptions": "level role type user",
    "ScaleIOVolumeSource": (
        "fsType gateway protectionDomain readOnly:bool secretRef:LocalObjectReference sslEnabled:bool storageMode "
        "storagePool system volumeName"
    ),
    "SeccompProfile": "localhostProfile type",
    "SecretEnvSource": "name optional:bool",
    "SecretKeySelector": "key name optional:bool",
    "SecretProjection": "items:[KeyToPath] name optional:bool",
    "SecretVolumeSource": "defaultMode:int items:[KeyToPath] optional:bool secretName",
    "SecurityContext": (
        "allowPrivilegeEscalation:bool appArmorProfile:AppArmorProfile capabilities:Capabilities privileged:bool "
        "procMount readOnlyRootFilesystem:bool runAsGroup:int runAsNonRoot:bool runAsUser:int "
        "seLinuxOptions:SELinuxOptions seccompProfile:SeccompProfile windowsOptions:WindowsSecurityContextOptions"
    ),
    "ServiceAccountTokenProjection": "audience expirationSeconds:int path",
    "ServiceBackendPort": "name number:int",
    "ServicePort": "appProtocol name nodePort:int port!:int protocol targetPort:int|str",
    "ServiceSpec": (
        "allocateLoadBalancerNodePorts:bool clusterIP clusterIPs:[str] externalIPs:[str] externalName "
        "externalTrafficPolicy healthCheckNodePort:int internalTrafficPolicy ipFamilies:[str] ipFamilyPolicy "
        "loadBalancerClass loadBalancerIP loadBalancerSourceRanges:[str] ports:[ServicePort] "
        "publishNotReadyAddresses:bool selector:{str} sessionAffinity sessionAffinityConfig:SessionAffinityConfig "
        "trafficDistribution type"
    ),
    "SessionAffinityConfig": "clientIP:ClientIPConfig",
    "SleepAction": "seconds:int",
    "StorageOSVolumeSource": "fsType readOnly:bool secretRef:LocalObjectReference volumeName volumeNamespace",
    "Sysctl": "name value",
    "TCPSocketAction": "host port:int|str",
    "Toleration": "effect key operator tolerationSeconds:int value",
    "TopologySpreadConstraint": (
        "labelSelector:LabelSelector matchLabelKeys:[str] maxSkew:int minDomains:int nodeAffinityPolicy "
        "nodeTaintsPolicy topologyKey whenUnsatisfiable"
    ),
    "TypedLocalObjectReference": "apiGroup kind name",
    "TypedObjectReference": "apiGroup kind name namespace",
    "Volume": (
        "awsElasticBlockStore:AWSElasticBlockStoreVolumeSource azureDisk:AzureDiskVolumeSource "
        "azureFile:AzureFileVolumeSource cephfs:CephFSVolumeSource cinder:CinderVolumeSource "
        "configMap:ConfigMapVolumeSource csi:CSIVolumeSource downwardAPI:DownwardAPIVolumeSource "
        "emptyDir:EmptyDirVolumeSource ephemeral:EphemeralVolumeSource fc:FCVolumeSource flexVolume:FlexVolumeSource "
        "flocker:FlockerVolumeSource gcePersistentDisk:GCEPersistentDiskVolumeSource gitRepo:GitRepoVolumeSource "
        "glusterfs:GlusterfsVolumeSource hostPath:HostPathVolumeSource image:ImageVolumeSource "
        "iscsi:ISCSIVolumeSource name! nfs:NFSVolumeSource persistentVolumeClaim:PersistentVolumeClaimVolumeSource "
        "photonPersistentDisk:PhotonPersistentDiskVolumeSource portworxVolume:PortworxVolumeSource "
        "projected:ProjectedVolumeSource quobyte:QuobyteVolumeSource rbd:RBDVolumeSource scaleIO:ScaleIOVolumeSource "
        "secret:SecretVolumeSource storageos:StorageOSVolumeSource vsphereVolume:VsphereVirtualDiskVolumeSource"
    ),
    "VolumeDevice": "devicePath name",
    "VolumeMount": "mountPath! mountPropagation name! readOnly:bool recursiveReadOnly subPath subPathExpr",
    "VolumeProjection": (
        "clusterTrustBundle:ClusterTrustBundleProjection configMap:ConfigMapProjection "
        "downwardAPI:DownwardAPIProjection podCertificate:PodCertificateProjection secret:SecretProjection "
        "serviceAccountToken:ServiceAccountTokenProjection"
    ),
    "VolumeResourceRequirements": "limits:{quantity} requests:{quantity}",
    "VsphereVirtualDiskVolumeSource": "fsType storagePolicyID storagePolicyName volumePath",
    "WeightedPodAffinityTerm": "podAffinityTerm:PodAffinityTerm weight:int",
    "WindowsSecurityContextOptions": "gmsaCredentialSpec gmsaCredentialSpecName hostProcess:bool runAsUserName",
}
