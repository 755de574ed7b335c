"""Reads KServe's objects from a cluster, each at most once and only when it is needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..._cluster.client import Cluster
from ..._cluster.discovery import CONFIG_MAPS
from ..._cluster.errors import ApiError
from ..._data import Manifest, check_namespace, dig
from ..._errors import SteadyStateError
from .components import PORT_ANNOTATION, Component, declared_mode, mode_named
from .config import SHIPPED_CONFIG, KServeConfig, Section

SERVICES = ("serving.kserve.io/v1beta1", "InferenceService")
_RUNTIMES_VERSION = "serving.kserve.io/v1alpha1"
_SHIPPED_RUNTIME_PORTS = {"kserve-tritonserver": "8002", "kserve-torchserve": "8082"}

KSERVE_OPTIONS: dict[str, Any] = {
    "kserve_config": {"type": "raw"},
    "kserve_config_map": {
        "type": "dict",
        "default": {},
        "options": {
            "namespace": {"type": "str", "default": "kserve"},
            "name": {"type": "str", "default": "inferenceservice-config"},
        },
    },
}


class ConfigForbidden(SteadyStateError):
    """Guessing the settings instead could rewrite or prune every collector."""

    reason = "Forbidden"


def config_map_named(option: Mapping[str, str]) -> tuple[str, str]:
    return check_namespace(option["namespace"], "kserve_config_map.namespace"), option["name"]


class KServe:
    def __init__(
        self, cluster: Cluster, namespaces: Sequence[str], config_map: tuple[str, str], warn: Callable[[str], None]
    ) -> None:
        self._cluster = cluster
        self._namespaces = namespaces
        self._config_map = config_map
        self._warn = warn
        self._cluster_runtimes: dict[str, Manifest | None] = {}
        self._has_all_cluster_runtimes = False

    def services(self) -> Sequence[Manifest]:
        """Raises KindNotServed where KServe is not installed."""
        return self._cluster.list_in(self._cluster.resource(*SERVICES), self._namespaces)

    def section(self, key: str) -> Section:
        if isinstance(self._config, ConfigForbidden):
            raise self._config
        return self._config.section(key)

    def mode(self, service: Manifest) -> str:
        return declared_mode(service) or mode_named(self.section("deploy").text("defaultDeploymentMode"))

    def annotations(self, component: Component) -> dict[str, str]:
        of_runtime = dig(self.runtime(component), "spec", "annotations", default={})
        return component.annotations(of_runtime, self._disallowed_annotations)

    def runtime(self, component: Component) -> Manifest | None:
        return self._runtime_of(component) if component.role == "predictor" else None

    def list_cluster_runtimes(self) -> None:
        """Read all ClusterServingRuntimes in one request, in place of one for each that is in use."""
        resource = self._cluster.discovery.find(_RUNTIMES_VERSION, "ClusterServingRuntime")
        try:
            found = self._cluster.list(resource).items if resource else []
        except ApiError as error:
            if error.code != 403:
                raise
            return
        self._cluster_runtimes = {runtime["metadata"]["name"]: runtime for runtime in found}
        self._has_all_cluster_runtimes = True

    @cached_property
    def _config(self) -> KServeConfig | ConfigForbidden:
        namespace, name = self._config_map
        try:
            found = self._cluster.get(CONFIG_MAPS, namespace, name)
        except ApiError as error:
            if error.code != 403:
                raise
            return ConfigForbidden(
                f"KServe's settings, ConfigMap {namespace}/{name}, may not be read: {error}. "
                "Grant get on it by a Role in that namespace, or set kserve_config and each service's deployment mode."
            )
        return KServeConfig(found.get("data") or {}, f"ConfigMap {namespace}/{name}") if found else SHIPPED_CONFIG

    @cached_property
    def _disallowed_annotations(self) -> list[str]:
        if isinstance(self._config, ConfigForbidden):
            return []
        return self.section("inferenceService").texts("serviceAnnotationDisallowedList")

    def _runtime_of(self, predictor: Component) -> Manifest | None:
        status = predictor.service.get("status") or {}
        chosen = dig(predictor.spec, "model", "runtime")
        local, shared = (chosen or status.get(field) for field in ("servingRuntimeName", "clusterServingRuntimeName"))
        runtime = self._runtimes.get((predictor.namespace, local)) if local else None
        return runtime or (self._cluster_runtime(shared) if shared else None)

    @cached_property
    def _runtimes(self) -> dict[tuple[str, str], Manifest]:
        resource = self._cluster.discovery.find(_RUNTIMES_VERSION, "ServingRuntime")
        runtimes = self._cluster.list_in(resource, self._namespaces) if resource else []
        return {(runtime["metadata"]["namespace"], runtime["metadata"]["name"]): runtime for runtime in runtimes}

    def _cluster_runtime(self, name: str) -> Manifest | None:
        resource = self._cluster.discovery.find(_RUNTIMES_VERSION, "ClusterServingRuntime")
        if resource and not self._has_all_cluster_runtimes and name not in self._cluster_runtimes and "/" not in name:
            try:
                self._cluster_runtimes[name] = self._cluster.get(resource, None, name)
            except ApiError as error:
                if error.code != 403:
                    raise
                # No Role can grant this read, and Roles must be enough.
                self._warn(f"ClusterServingRuntime {name} may not be read, so KServe's shipped port for it is assumed.")
                port = _SHIPPED_RUNTIME_PORTS.get(name)
                self._cluster_runtimes[name] = {"spec": {"annotations": {PORT_ANNOTATION: port} if port else {}}}
        return self._cluster_runtimes.get(name)
