"""The types of the parents' fields, so that other code can read a spec that has passed without checking them again.

The fields that only shape a configuration are checked by the generator that converts them.
"""

from __future__ import annotations

from ..alertmanager.server_tables import SERVER_SECTIONS
from ..core.fields import (
    ANYTHING,
    FLAG,
    NUMBER,
    NUMBER_OR_TEXT,
    TEXT_MAP,
    TEXTS,
    Converter,
    Table,
    each,
    map_of,
    object_of,
    one_of,
    rows,
    types_of,
)
from ..core.references import REFERENCE
from ..core.selectors import SELECTOR


def _part(table: Table, required: str = "") -> Converter:
    return object_of(table, required, is_partial=True)


_MAPPING = map_of(ANYTHING)
_MAPPINGS = each(_MAPPING)
_NAMED = _part(rows("name"), "name")
_METADATA = _part({**rows("name"), **rows("labels annotations", TEXT_MAP)})
_MOUNTS = each(_part(rows("name mountPath"), "name mountPath"))
_ROLLING = _part(rows("maxUnavailable maxSurge", NUMBER_OR_TEXT))
_CLAIM = _part({**rows("metadata", _METADATA), **rows("spec", _MAPPING)})
_STORAGE = _part({**rows("emptyDir", _MAPPING), **rows("volumeClaimTemplate", _CLAIM)})
_LICENSE = rows(
    "license", _part({**rows("key reloadInterval"), **rows("keyRef", REFERENCE), **rows("forceOffline", FLAG)})
)
_DISCOVERY = rows("discovery", _part({**rows("enabled", FLAG), **rows("filter interval")}, "enabled"))
_HPA = rows(
    "hpa",
    _part({**rows("minReplicas maxReplicas", NUMBER), **rows("behaviour", _MAPPING), **rows("metrics", _MAPPINGS)}),
)
_SERVICE = _part({**rows("type clusterIP"), **rows("ports", _MAPPINGS), **rows("externalIPs", TEXTS)})
_INSERT_PORTS = rows("insertPorts", _part(rows("graphitePort influxPort openTSDBPort openTSDBHTTPPort")))
_TOP: Table = {
    **_LICENSE,
    **rows("paused useLegacyNaming useStrictSecurity", FLAG),
    **rows("serviceAccountName clusterDomainName retentionPeriod"),
    **rows("managedMetadata", _METADATA),
}
_POD: Table = {
    **_HPA,
    **rows("port componentVersion priorityClassName runtimeClassName schedulerName dnsPolicy"),
    **rows("replicaCount minReadySeconds revisionHistoryLimitCount", NUMBER),
    **rows("preStopSleepSeconds terminationGracePeriodSeconds", NUMBER),
    **rows("hostNetwork enableServiceLinks useDefaultResources useStrictSecurity", FLAG),
    **rows("disableSelfServiceScrape disableAutomountServiceAccountToken", FLAG),
    **rows("logLevel", one_of("INFO WARN ERROR FATAL PANIC")),
    **rows("logFormat", one_of("default json")),
    **rows("updateStrategy", one_of("Recreate RollingUpdate")),
    **rows("extraArgs nodeSelector configReloaderExtraArgs", TEXT_MAP),
    **rows("secrets configMaps", TEXTS),
    **rows("image", _part(rows("repository tag pullPolicy"))),
    **rows("podMetadata", _METADATA),
    **rows(
        "affinity securityContext resources dnsConfig serviceScrapeSpec podDisruptionBudget networkPolicy", _MAPPING
    ),
    **rows("livenessProbe readinessProbe startupProbe", _MAPPING),
    **rows("tolerations topologySpreadConstraints extraEnvsFrom hostAliases host_aliases imagePullSecrets", _MAPPINGS),
    **rows("volumes containers initContainers extraEnvs", each(_NAMED)),
    **rows("volumeMounts", _MOUNTS),
    **rows("claimTemplates", each(_CLAIM)),
    **rows("rollingUpdate rollingUpdateStrategyBehavior", _ROLLING),
    **rows(
        "serviceSpec",
        _part({**rows("metadata", _METADATA), **rows("spec", _SERVICE), **rows("useAsDefault", FLAG)}, "spec"),
    ),
    **rows(
        "vpa",
        _part(
            {
                **rows("updatePolicy", _part(rows("updateMode"))),
                **rows("resourcePolicy", _part(rows("containerPolicies", _MAPPINGS))),
            }
        ),
    ),
}
_SELECTING: Table = {
    **_TOP,
    **_POD,
    **rows("selectAllByDefault", FLAG),
    **rows("enforcedNamespaceLabel"),
    **rows("arbitraryFSAccessThroughSMs", _part(rows("deny", FLAG))),
}
_AGGREGATION = rows("streamAggrConfig", _MAPPING)
_SCRAPING: Table = {
    **_SELECTING,
    **_INSERT_PORTS,
    **_AGGREGATION,
    **rows("ingestOnlyMode enableKubernetesAPISelectors", FLAG),
    **rows("inlineScrapeConfig"),
    **rows("scrapeClasses", each(_part({**rows("name"), **rows("default", FLAG)}, "name"))),
}
_SINGLE: Table = {
    **rows("storageDataPath"),
    **rows("storage", _part(rows("resources", _part(rows("requests", _MAPPING))))),
}
_ENTERPRISE: Table = {**rows("downsampling vmBackup", _MAPPING), **rows("retentionFilters", _MAPPINGS)}
_LISTENERS = each(_part(rows("listenPort", NUMBER), "listenPort"))
_VMAGENT: Table = {
    **_SCRAPING,
    **rows("remoteWrite", each(_part({**rows("url"), **_AGGREGATION}, "url"))),
    **rows("daemonSetMode statefulMode", FLAG),
    **rows("shardCount", NUMBER),
    **rows("statefulStorage", _STORAGE),
    **rows("statefulRollingUpdateStrategyBehavior daemonSetRollingUpdateStrategyBehavior", _ROLLING),
}
_NOTIFIER = _part({**rows("url"), **rows("selector", _part(rows("labelSelector", SELECTOR)))})
_VMALERT: Table = {
    **_SELECTING,
    **rows("datasource remoteWrite remoteRead", _part(rows("url"), "url")),
    **rows("notifier", _NOTIFIER),
    **rows("notifiers", each(_NOTIFIER)),
    **rows("notifierConfigRef", REFERENCE),
    **rows("rulePath", TEXTS),
}
_VMALERTMANAGER: Table = {
    **_SELECTING,
    **types_of(SERVER_SECTIONS),
    **rows("logLevel", one_of("debug info warn error DEBUG INFO WARN ERROR")),
    **rows("logFormat", one_of("logfmt json")),
    **rows("configSecret configRawYaml portName"),
    **rows("disableNamespaceMatcher disableRouteContinueEnforce", FLAG),
    **rows("storage", _STORAGE),
    **rows("templates", each(REFERENCE)),
}
_VMAUTH: Table = {
    **_SELECTING,
    **rows("configSecret internalListenPort"),
    **rows("externalConfig", _part({**rows("localPath"), **rows("secretRef", REFERENCE)})),
    **rows("ingress", _part({**rows("tlsSecretName host"), **rows("tlsHosts paths", TEXTS)})),
    **rows("defaultTargetRefs", each(_part(rows("name")))),
    **rows("unauthorizedUserAccessSpec", _MAPPING),
}
_VMSTORAGE: Table = {
    **_POD,
    **_ENTERPRISE,
    **rows("vmInsertPort vmSelectPort storageDataPath"),
    **rows("maintenanceInsertNodeIDs maintenanceSelectNodeIDs", each(NUMBER)),
    **rows("storage", _STORAGE),
}
_VMINSERT: Table = {**_POD, **_DISCOVERY, **_INSERT_PORTS, **rows("clusterNativeListenPort")}
_VMSELECT: Table = {
    **_VMINSERT,
    **rows("storage", _STORAGE),
    **rows("extraStorageNodes", each(_part(rows("addr"), "addr"))),
}
_BALANCER: Table = {**rows("enabled disableInsertBalancing disableSelectBalancing", FLAG), **rows("spec", _part(_POD))}
_VMCLUSTER: Table = {
    **_TOP,
    **_DISCOVERY,
    **rows("downsampling", _MAPPING),
    **rows("replicationFactor", NUMBER),
    **rows("vmstorage", _part(_VMSTORAGE)),
    **rows("vmselect", _part(_VMSELECT)),
    **rows("vminsert", _part(_VMINSERT)),
    **rows("requestsLoadBalancer", _part(_BALANCER)),
}

TYPES = {
    "VMSingle": _part({**_SCRAPING, **_SINGLE, **_ENTERPRISE}),
    "VLSingle": _part(
        {**_TOP, **_POD, **_SINGLE, **rows("syslogSpec", _part(rows("tcpListeners udpListeners", _LISTENERS)))}
    ),
    "VMCluster": _part(_VMCLUSTER),
    "VMAgent": _part(_VMAGENT, "remoteWrite"),
    "VMAlert": _part(_VMALERT, "datasource"),
    "VMAlertmanager": _part(_VMALERTMANAGER),
    "VMAuth": _part(_VMAUTH),
}
