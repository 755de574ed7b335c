"""What a component gets when neither its parent nor a setting says otherwise.

A change here restarts pods, so it is a breaking change. A version is only for new workloads.
"""

from __future__ import annotations

from typing import NamedTuple


class Defaults(NamedTuple):
    image: str
    port: str
    cpu_request: str
    cpu_limit: str
    memory_request: str
    memory_limit: str
    version: str = ""  # if a setting names one
    use_default_resources: bool = True
    termination_grace_period_seconds: int = 30


METRICS_VERSION = "v1.150.0"
LOGS_VERSION = "v1.52.0"
TRACES_VERSION = "v0.10.0"
ALERTMANAGER_VERSION = "v0.31.0"
RELOADER_IMAGE = "victoriametrics/operator:config-reloader-v0.74.1"

_LOGS, _TRACES = "victoriametrics/victoria-logs", "victoriametrics/victoria-traces"
_VMAUTH = Defaults("victoriametrics/vmauth", "8427", "50m", "200m", "100Mi", "300Mi")
COMPONENT_DEFAULTS = {
    "vmsingle": Defaults("victoriametrics/victoria-metrics", "8429", "150m", "1200m", "500Mi", "1500Mi"),
    "vmstorage": Defaults("victoriametrics/vmstorage", "8482", "250m", "1", "500Mi", "1500Mi"),
    "vmselect": Defaults("victoriametrics/vmselect", "8481", "100m", "500m", "500Mi", "1000Mi"),
    "vminsert": Defaults("victoriametrics/vminsert", "8480", "150m", "500m", "200Mi", "500Mi"),
    "vmclusterlb": _VMAUTH,
    "vmagent": Defaults("victoriametrics/vmagent", "8429", "50m", "200m", "200Mi", "500Mi"),
    "vmalert": Defaults("victoriametrics/vmalert", "8080", "50m", "200m", "200Mi", "500Mi"),
    "vmalertmanager": Defaults(
        "prom/alertmanager", "9093", "30m", "100m", "56Mi", "256Mi", termination_grace_period_seconds=120
    ),
    "vmauth": _VMAUTH,
    "vlsingle": Defaults(_LOGS, "9428", "150m", "1200m", "500Mi", "1500Mi"),
    "vlogs": Defaults(_LOGS, "9428", "150m", "1200m", "500Mi", "1500Mi"),
    "vlstorage": Defaults(_LOGS, "9491", "200m", "1", "512Mi", "2Gi"),
    "vlselect": Defaults(_LOGS, "9471", "100m", "1", "256Mi", "1Gi"),
    "vlinsert": Defaults(_LOGS, "9481", "100m", "1", "256Mi", "1Gi"),
    "vlclusterlb": _VMAUTH,
    "vlagent": Defaults("victoriametrics/vlagent", "9429", "50m", "200m", "200Mi", "500Mi"),
    "vtsingle": Defaults(_TRACES, "10428", "150m", "1200m", "500Mi", "1500Mi"),
    "vtstorage": Defaults(_TRACES, "10491", "200m", "1", "512Mi", "2Gi"),
    "vtselect": Defaults(_TRACES, "10471", "100m", "1", "256Mi", "1Gi"),
    "vtinsert": Defaults(_TRACES, "10481", "100m", "1", "256Mi", "1Gi"),
    "vtclusterlb": _VMAUTH,
    "config_reloader": Defaults("", "", "10m", "", "25Mi", ""),
}
