"""KServe's settings, which are JSON strings under the keys of one ConfigMap."""

from __future__ import annotations

import json
from typing import Any

from ..._base.data import dig, type_name
from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass

COLLECTOR_KEY = "opentelemetryCollector"
AGGREGATOR_KEY = "metricsAggregator"
# The settings that KServe installs. They are used if the ConfigMap is absent, but never for an absent key or field.
SHIPPED: dict[str, Any] = {
    COLLECTOR_KEY: {
        "scrapeInterval": "5s",
        "metricReceiverEndpoint": "keda-otel-scaler.keda.svc:4317",
        "metricScalerEndpoint": "keda-otel-scaler.keda.svc:4318",
        "resource": {"cpuRequest": "200m", "memoryRequest": "512Mi", "cpuLimit": "1", "memoryLimit": "2Gi"},
    },
    AGGREGATOR_KEY: {"enableMetricAggregation": "false", "enablePrometheusScraping": "false"},
    "deploy": {"defaultDeploymentMode": "Serverless"},
}


@dataclass(frozen=True)
class Section:
    """One key's JSON. `origin` names it in errors."""

    values: dict[str, Any]
    origin: str

    @classmethod
    def parse(cls, config: Any, origin: str = "kserve_config") -> Section:
        """Take a mapping, JSON text, or None for an absent key."""
        if isinstance(config, str):
            try:
                config = json.loads(config.lstrip("\ufeff"))
            except json.JSONDecodeError as error:
                raise InputError(f"{origin} is not valid JSON: {error.msg} (line {error.lineno}).") from None
            except (RecursionError, ValueError):
                raise InputError(f"{origin} is nested too deeply, or holds too long a number.") from None
        if config is not None and not isinstance(config, dict):
            raise InputError(f"{origin} must be a JSON object, not {type_name(config)}.")
        return cls(config or {}, origin)

    def text(self, *path: str) -> str:
        """Return a field that KServe types as a string. Absent or null, it is empty."""
        parent = dig(self.values, *path[:-1], default={})
        if not isinstance(parent, dict):
            raise InputError(f"{self.field(*path[:-1])} must be a JSON object, not {type_name(parent)}.")
        value = dig(parent, path[-1], default="")
        if not isinstance(value, str):
            raise InputError(f"{self.field(*path)} must be text, not {type_name(value)}. Put it in quotes.")
        return value

    def texts(self, name: str) -> list[str]:
        values = dig(self.values, name, default=[])
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise InputError(f"{self.field(name)} must be a list of texts.")
        return values

    def field(self, *path: str) -> str:
        return f"{self.origin}: {'.'.join(path)}"


@dataclass(frozen=True)
class KServeConfig:
    """The ConfigMap's data."""

    data: dict[str, Any]
    origin: str

    def section(self, key: str) -> Section:
        return Section.parse(self.data.get(key), f"{self.origin}, key {key}")


SHIPPED_CONFIG = KServeConfig(SHIPPED, "KServe's shipped settings")
