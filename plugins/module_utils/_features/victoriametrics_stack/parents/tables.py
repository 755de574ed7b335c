"""The parents' fields, in the notation of `shapes.py`. Other code reads a spec that has passed without checking again.

The fields of the type `any` only shape a configuration, and are checked by the generator that converts them.
"""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import TEXT_MAP, Converter, object_of, one_of, rows, then
from ..alertmanager.server_tables import SERVER_SECTIONS
from ..core.fields import types_of
from ..core.objects import RESERVED_PREFIXES
from ..core.scope import Scope
from ..core.selectors import SELECTOR
from ..vmauth.routes import OPTIONS
from .kubernetes_shapes import KUBERNETES_SHAPES
from .shapes import Shapes


def _without_reserved_keys(entries: Manifest, scope: Scope) -> Manifest:
    reserved = [key for key in entries if key.startswith(RESERVED_PREFIXES)]
    for key in reserved:
        scope.warn("is reserved for the collection's own marks, and was dropped.", key)
    return {key: value for key, value in entries.items() if key not in reserved}


def _unchecked(words: str) -> str:
    return " ".join(f"{word}:any" for word in words.split())


def _selectors(prefixes: str) -> str:
    return " ".join(f"{prefix}Selector:any {prefix}NamespaceSelector:any" for prefix in prefixes.split())


_CONVERTERS: dict[str, Converter] = {
    "UserMetadata": then(TEXT_MAP, _without_reserved_keys),
    "Selector": SELECTOR,
    "LogLevel": one_of("INFO WARN ERROR FATAL PANIC"),
    "LogFormat": one_of("default json"),
    "AlertmanagerLogLevel": one_of("debug info warn error DEBUG INFO WARN ERROR"),
    "AlertmanagerLogFormat": one_of("logfmt json"),
    "DeploymentStrategy": one_of("Recreate RollingUpdate"),
    **{key: row.convert for key, row in types_of(SERVER_SECTIONS).items()},
    "TargetRef": types_of(rows("ref", object_of(rows("name"), is_partial=True)))["ref"].convert,
}
_METADATA = "name labels:UserMetadata annotations:UserMetadata"
_SIGN_IN = "basicAuth:BasicAuth bearerTokenSecret:KeyRef oauth2:OAuth2 tlsConfig:TLS"
_SHARED_PARTS = {
    "Metadata": _METADATA,
    "KeyRef": "name key optional:bool",
    "EitherRef": "secret:KeyRef configMap:KeyRef",
    "TLS": "ca:EitherRef cert:EitherRef keySecret:KeyRef caFile certFile keyFile serverName insecureSkipVerify:bool",
    "BasicAuth": "username:KeyRef password:KeyRef password_file",
    "OAuth2": (
        "client_id:EitherRef client_secret:KeyRef client_secret_file token_url scopes:[str] endpoint_params:{str} "
        "proxy_url tls_config:TLS"
    ),
    "License": "key keyRef:KeyRef reloadInterval forceOffline:bool",
    "Image": "repository tag pullPolicy",
    "Security": f"{KUBERNETES_SHAPES['PodSecurityContext']} privileged:bool capabilities:Capabilities procMount "
    "readOnlyRootFilesystem:bool allowPrivilegeEscalation:bool",
    "Rolling": "maxUnavailable:int|str maxSurge:int|str",
    "StatefulRolling": "maxUnavailable:int|str",
    "Claim": "apiVersion kind metadata:Metadata spec:PersistentVolumeClaimSpec status:any",
    "Storage": "emptyDir:EmptyDirVolumeSource volumeClaimTemplate:Claim",
    "Retention": "whenDeleted whenScaled",
    "Service": "metadata:Metadata spec!:ServiceSpec useAsDefault:bool",
    "InsertPorts": "graphitePort influxPort openTSDBPort openTSDBHTTPPort",
    "Budget": "minAvailable:int|str maxUnavailable:int|str unhealthyPodEvictionPolicy selectorLabels:{str}",
    "NetworkPolicy": "ingress:[NetworkPolicyIngressRule] egress:[NetworkPolicyEgressRule]",
    "HPA": "minReplicas:int maxReplicas:int metrics:[MetricSpec] behaviour:HorizontalPodAutoscalerBehavior",
    "VPA": "updatePolicy:VPAUpdate resourcePolicy:VPAResources recommenders:[Named]",
    "VPAUpdate": "updateMode minReplicas:int evictAfterOOMSeconds:int evictionRequirements:[VPAEviction]",
    "VPAEviction": "changeRequirement resources:[str]",
    "VPAResources": "containerPolicies:[VPAContainer]",
    "VPAContainer": (
        "containerName mode controlledResources:[str] controlledValues minAllowed:{quantity} maxAllowed:{quantity} "
        "memoryAggregationIntervalCount:int memoryAggregationIntervalSeconds:int oomBumpUpRatio:quantity "
        "oomMinBumpUp:quantity startupBoost:{any}"
    ),
    "Named": "name!",
    "NamespaceSelector": "any:bool matchNames:[str]",
    "FileAccess": "deny:bool",
    "Downsampling": "dedupInterval rules:[DownsamplingRule]",
    "DownsamplingRule": "filter periods!:[DownsamplingPeriod]",
    "DownsamplingPeriod": "offset! interval!",
    "RetentionFilter": "filter! retention!",
}
_SELF_SCRAPE_PARTS = {
    "SelfScrape": (
        "endpoints:[Endpoint] selector:LabelSelector namespaceSelector:NamespaceSelector discoveryRole jobLabel "
        "targetLabels:[str] podTargetLabels:[str] sampleLimit:int seriesLimit:int attach_metadata:Attach scrapeClass"
    ),
    "Endpoint": (
        f"{_SIGN_IN} bearerTokenFile authorization:Authorization port targetPort:int|str path scheme params:{{[str]}} "
        "interval scrape_interval scrapeTimeout sampleLimit:int seriesLimit:int honorLabels:bool honorTimestamps:bool "
        "follow_redirects:bool max_scrape_size proxyURL attach_metadata:Attach vm_scrape_params:ScrapeParams "
        "relabelConfigs:[Relabel] metricRelabelConfigs:[Relabel]"
    ),
    "Authorization": "type credentials:KeyRef credentialsFile",
    "Attach": "node:bool namespace:bool",
    "ScrapeParams": (
        "disable_compression:bool disable_keep_alive:bool no_stale_markers:bool stream_parse:bool headers:[str] "
        "scrape_align_interval scrape_offset proxy_client_config:Proxy"
    ),
    "Proxy": (
        "authorization:Authorization basic_auth:BasicAuth bearer_token:KeyRef bearer_token_file oauth2:OAuth2 "
        "tls_config:TLS"
    ),
    "Relabel": (
        "action sourceLabels:[str] source_labels:[str] targetLabel target_label separator replacement match "
        "modulus:int labels:{str} regex:any if:any"
    ),
}
_CONNECTION = f"{_SIGN_IN} bearerTokenFile headers:[str]"
_LISTENER = "listenPort!:int tenantID compressMethod streamFields ignoreFields decolorizeFields"
_PARTS_OF_ONE_KIND = {
    "ScrapeClass": "name! default:bool "
    + _unchecked("attachMetadata relabelConfigs metricRelabelConfigs authorization basicAuth oauth2 tlsConfig")
    + " bearerTokenFile:any bearerTokenSecret:any",
    "Aggregation": (
        "rules:any configmap:KeyRef keepInput:bool dropInput:bool ignoreOldSamples:bool enableWindows:bool "
        "ignoreFirstIntervals:int ignoreFirstSampleInterval dedupInterval dropInputLabels:[str]"
    ),
    "RemoteWrite": (
        f"url! {_SIGN_IN} headers:[str] sendTimeout proxyURL forceVMProto:bool aws:AWS queues:int maxDiskUsage:int|str "
        "urlRelabelConfig:KeyRef inlineUrlRelabelConfig:any streamAggrConfig:Aggregation"
    ),
    "AWS": "ec2Endpoint region roleARN service stsEndpoint useSigv4:bool",
    "RemoteWriteSettings": (
        "flushInterval maxBlockSize:int showURL:bool label:{str} useMultiTenantMode:bool tmpDataPath queues:int "
        "maxDiskUsagePerURL:int|str"
    ),
    "LogWrite": (
        "url! basicAuth:BasicAuth bearerTokenPath bearerTokenSecret:KeyRef oauth2:LogOAuth2 tlsConfig:LogTLS "
        "headers:[str] sendTimeout proxyURL maxDiskUsage:int|str"
    ),
    "LogOAuth2": (
        "clientIDSecret:KeyRef clientIDFile clientSecret:KeyRef clientSecretFile tokenURL! scopes:[str] "
        "endpointParams:{str}"
    ),
    "LogTLS": (
        "caFile certFile keyFile caSecretKeyRef:KeyRef certSecretKeyRef:KeyRef keySecretKeyRef:KeyRef serverName "
        "insecureSkipVerify:bool"
    ),
    "LogWriteSettings": (
        "flushInterval maxBlockSize:int|str showURL:bool tmpDataPath queues:int maxDiskUsagePerURL:int|str"
    ),
    "Collector": (
        "enabled:bool logsPath checkpointsPath tenantID excludeFilter extraFields ignoreFields:[str] "
        "decolorizeFields:[str] streamFields:[str] msgFields:[str] timeFields:[str] includePodLabels:bool "
        "includePodAnnotations:bool includeNodeLabels:bool includeNodeAnnotations:bool"
    ),
    "Syslog": "tcpListeners:[TCPListener] udpListeners:[UDPListener]",
    "UDPListener": _LISTENER,
    "TCPListener": f"{_LISTENER} tlsConfig:ListenerTLS",
    "ListenerTLS": "certFile keyFile certSecret:KeyRef keySecret:KeyRef",
    "Discovery": "enabled!:bool filter interval",
    "StorageNode": "addr!",
    "Balancer": "enabled:bool disableInsertBalancing:bool disableSelectBalancing:bool spec:vmclusterlb",
    "Datasource": f"url! {_CONNECTION}",
    "AlertWrite": f"url! {_CONNECTION} concurrency:int flushInterval maxBatchSize:int maxQueueSize:int",
    "AlertRead": f"url! {_CONNECTION} lookback",
    "Notifier": f"url {_CONNECTION} selector:NotifierSelector",
    "NotifierSelector": "labelSelector:Selector namespaceSelector:NamespaceSelector",
    "ExternalConfig": "localPath secretRef:KeyRef",
    "Ingress": f"{_METADATA} class_name host paths:[str] tlsSecretName tlsHosts:[str] extraRules:[IngressRule] "
    "extraTls:[IngressTLS]",
    "HTTPRoute": f"{_METADATA} hostnames:[str] parentRefs:[ParentRef] extraRules:[RouteRule]",
    "ParentRef": "name! group kind namespace port:int sectionName",
    "RouteRule": (
        "name matches:[{any}] filters:[{any}] backendRefs:any timeouts:{str} retry:{any} sessionPersistence:{any}"
    ),
}

_TOP = "paused:bool useLegacyNaming:bool useStrictSecurity:bool serviceAccountName managedMetadata:Metadata"
_POD = (
    "affinity:Affinity tolerations:[Toleration] nodeSelector:{str} priorityClassName runtimeClassName schedulerName "
    "hostNetwork:bool hostAliases:[HostAlias] host_aliases:[HostAlias] dnsConfig:PodDNSConfig dnsPolicy "
    "enableServiceLinks:bool readinessGates:[PodReadinessGate] imagePullSecrets:[LocalObjectReference] "
    "topologySpreadConstraints:[TopologySpreadConstraint] terminationGracePeriodSeconds:int preStopSleepSeconds:int "
    "replicaCount:int minReadySeconds:int revisionHistoryLimitCount:int image:Image componentVersion port "
    "resources:ResourceRequirements useDefaultResources:bool logLevel:LogLevel logFormat:LogFormat "
    "extraEnvs:[EnvVar] extraEnvsFrom:[EnvFromSource] extraArgs:{str} secrets:[str] configMaps:[str] "
    "volumes:[Volume] volumeMounts:[VolumeMount] containers:[Container] initContainers:[Container] "
    "livenessProbe:Probe readinessProbe:Probe startupProbe:Probe securityContext:Security useStrictSecurity:bool "
    "disableAutomountServiceAccountToken:bool podMetadata:Metadata paused:bool serviceSpec:Service "
    "serviceScrapeSpec:SelfScrape disableSelfServiceScrape:bool networkPolicy:NetworkPolicy vpa:VPA"
)
_SCALED = "hpa:HPA podDisruptionBudget:Budget"
_DEPLOYMENT = "updateStrategy:DeploymentStrategy rollingUpdate:Rolling"
_PVCS = "claimTemplates:[Claim] persistentVolumeClaimRetentionPolicy:Retention"
_STATEFUL = f"{_PVCS} storage:Storage rollingUpdateStrategy"
_SELECTING = (
    f"{_TOP} {_POD} selectAllByDefault:bool configReloaderImage configReloaderImageTag configReloaderExtraArgs:{{str}} "
    "configReloaderResources:ResourceRequirements configReloadAuthKeySecret:KeyRef useVMConfigReloader:bool"
)
_SCRAPING = (
    f"{_SELECTING} license:License enforcedNamespaceLabel arbitraryFSAccessThroughSMs:FileAccess ingestOnlyMode:bool "
    "insertPorts:InsertPorts streamAggrConfig:Aggregation relabelConfig:KeyRef enableKubernetesAPISelectors:bool "
    "inlineScrapeConfig scrapeClasses:[ScrapeClass] "
    + _selectors("serviceScrape podScrape probe nodeScrape staticScrape scrapeConfig")
    + " "
    + _unchecked(
        "inlineRelabelConfig scrapeInterval scrapeTimeout minScrapeInterval maxScrapeInterval sampleLimit "
        "externalLabels externalLabelName vmAgentExternalLabelName additionalScrapeConfigs apiServerConfig "
        "ignoreNamespaceSelectors overrideHonorLabels overrideHonorTimestamps globalScrapeRelabelConfigs "
        "globalScrapeMetricRelabelConfigs serviceScrapeRelabelTemplate podScrapeRelabelTemplate "
        "probeScrapeRelabelTemplate nodeScrapeRelabelTemplate staticScrapeRelabelTemplate scrapeConfigRelabelTemplate"
    )
)
_SINGLE = "retentionPeriod storageDataPath storage:PersistentVolumeClaimSpec storageMetadata:Metadata"
_DATABASE = "retentionFilters:[RetentionFilter] vmBackup:{any}"
_CLUSTER_MEMBER = f"{_POD} {_SCALED} {_STATEFUL} rollingUpdateStrategyBehavior:StatefulRolling"
_STORAGE = f"{_CLUSTER_MEMBER} storageDataPath maintenanceInsertNodeIDs:[int] maintenanceSelectNodeIDs:[int]"
_LOG_DATABASE = "retentionMaxDiskSpaceUsageBytes:int|str futureRetention logNewStreams:bool logIngestedRows:bool"
_LOG_SINGLE = f"{_TOP} {_POD} {_SINGLE} {_LOG_DATABASE}"
_CLUSTER = (
    f"{_TOP} clusterDomainName clusterVersion imagePullSecrets:[LocalObjectReference] requestsLoadBalancer:Balancer"
)
_CLUSTER_SECTIONS = {
    "vmstorage": f"{_STORAGE} {_DATABASE} vmInsertPort vmSelectPort",
    "vmselect": f"{_CLUSTER_MEMBER} discovery:Discovery clusterNativeListenPort cacheMountPath "
    "extraStorageNodes:[StorageNode]",
    "vminsert": f"{_POD} {_SCALED} {_DEPLOYMENT} discovery:Discovery clusterNativeListenPort insertPorts:InsertPorts",
    "vmclusterlb": f"{_POD} {_SCALED} {_DEPLOYMENT} license:any",
    "LogStorage": f"{_STORAGE} {_LOG_DATABASE} retentionPeriod",
    "LogSelect": f"{_POD} {_SCALED} {_DEPLOYMENT} extraStorageNodes:[StorageNode]",
    "vlinsert": f"{_POD} {_SCALED} {_DEPLOYMENT} syslogSpec:Syslog",
    "vtinsert": f"{_POD} {_SCALED} {_DEPLOYMENT}",
}
_PARENTS = {
    "VMSingle": f"{_SCRAPING} {_SINGLE} {_DATABASE} downsampling:Downsampling removePvcAfterDelete:bool",
    "VLSingle": f"{_LOG_SINGLE} license:License syslogSpec:Syslog",
    "VTSingle": _LOG_SINGLE,
    "VLogs": f"{_LOG_SINGLE} removePvcAfterDelete:bool",
    "VMCluster": (
        f"{_CLUSTER} license:License retentionPeriod replicationFactor:int discovery:Discovery "
        "downsampling:Downsampling vmstorage:vmstorage vmselect:vmselect vminsert:vminsert"
    ),
    "VLCluster": f"{_CLUSTER} license:License vlstorage:LogStorage vlselect:LogSelect vlinsert:vlinsert",
    "VTCluster": f"{_CLUSTER} storage:LogStorage select:LogSelect insert:vtinsert",
    "VLAgent": (
        f"{_TOP} {_POD} {_STATEFUL} license:License podDisruptionBudget:Budget syslogSpec:Syslog tmpDataPath "
        "remoteWrite!:[LogWrite] remoteWriteSettings:LogWriteSettings k8sCollector:Collector"
    ),
    "VMAgent": (
        f"{_SCRAPING} {_SCALED} {_DEPLOYMENT} {_PVCS} remoteWrite!:[RemoteWrite] "
        "remoteWriteSettings:RemoteWriteSettings shardCount:int daemonSetMode:bool daemonSetUpdateStrategy "
        "daemonSetRollingUpdateStrategyBehavior:Rolling statefulMode:bool statefulStorage:Storage "
        "statefulRollingUpdateStrategy statefulRollingUpdateStrategyBehavior:StatefulRolling"
    ),
    "VMAlert": (
        f"{_SELECTING} {_DEPLOYMENT} {_selectors('rule')} license:License podDisruptionBudget:Budget "
        "enforcedNamespaceLabel datasource!:Datasource remoteWrite:AlertWrite remoteRead:AlertRead notifier:Notifier "
        "notifiers:[Notifier] notifierConfigRef:KeyRef rulePath:[str] evaluationInterval externalLabels:{str}"
    ),
    "VMAlertmanager": (
        f"{_SELECTING} {_STATEFUL} {_selectors('config')} podDisruptionBudget:Budget enforcedNamespaceLabel "
        "arbitraryFSAccessThroughSMs:FileAccess logLevel:AlertmanagerLogLevel logFormat:AlertmanagerLogFormat "
        "configSecret configRawYaml disableNamespaceMatcher:bool disableRouteContinueEnforce:bool templates:[KeyRef] "
        "enforcedTopRouteMatchers:any webConfig:webConfig gossipConfig:gossipConfig tracingConfig:tracingConfig "
        "portName retention routePrefix externalURL listenLocal:bool clusterAdvertiseAddress clusterDomainName "
        "additionalPeers:[str]"
    ),
    "VMAuth": (
        f"{_SELECTING} {_SCALED} {_DEPLOYMENT} {_selectors('user')} {_unchecked(' '.join(OPTIONS))} license:License "
        "arbitraryFSAccessThroughSMs:FileAccess configSecret externalConfig:ExternalConfig internalListenPort "
        "useProxyProtocol:bool ingress:Ingress httpRoute:HTTPRoute waitForConfigReload:bool "
        "defaultTargetRefs:[TargetRef] unauthorizedUserAccessSpec:{any} unauthorizedAccessConfig:any"
    ),
}

OWN_SHAPES = {**_SHARED_PARTS, **_SELF_SCRAPE_PARTS, **_PARTS_OF_ONE_KIND, **_CLUSTER_SECTIONS, **_PARENTS}
SHAPES = Shapes(OWN_SHAPES, KUBERNETES_SHAPES, _CONVERTERS)
