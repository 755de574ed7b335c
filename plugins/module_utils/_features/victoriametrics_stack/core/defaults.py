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


METRICS_VERSION = "v1.150.0"
LOGS_VERSION = "v1.52.0"
ALERTMANAGER_VERSION = "v0.31.0"
RELOADER_IMAGE = "victoriametrics/operator:config-reloader-v0.74.1"


COMPONENT_DEFAULTS = {
    "vmsingle": Defaults("victoriametrics/victoria-metrics", "8429", "150m", "1200m", "500Mi", "1500Mi"),
    "vlsingle": Defaults("victoriametrics/victoria-logs", "9428", "150m", "1200m", "500Mi", "1500Mi"),
    "vmstorage": Defaults("victoriametrics/vmstorage", "8482", "250m", "1", "500Mi", "1500Mi"),
    "vmselect": Defaults("victoriametrics/vmselect", "8481", "100m", "500m", "500Mi", "1000Mi"),
    "vminsert": Defaults("victoriametrics/vminsert", "8480", "150m", "500m", "200Mi", "500Mi"),
    "vmclusterlb": Defaults("victoriametrics/vmauth", "8427", "50m", "200m", "100Mi", "300Mi"),
    "vmagent": Defaults("victoriametrics/vmagent", "8429", "50m", "200m", "200Mi", "500Mi"),
    "vmalert": Defaults("victoriametrics/vmalert", "8080", "50m", "200m", "200Mi", "500Mi"),
    "vmalertmanager": Defaults("prom/alertmanager", "9093", "30m", "100m", "56Mi", "256Mi"),
    "vmauth": Defaults("victoriametrics/vmauth", "8427", "50m", "200m", "100Mi", "300Mi"),
    "config_reloader": Defaults("", "", "10m", "", "25Mi", ""),
}
