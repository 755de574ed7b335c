"""Reads KServe's objects from a cluster, each at most once and only when it is needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from ..._base.data import Manifest, check_namespace, describe, dig
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import CONFIG_MAPS
from ..._cluster.errors import ApiError
from ..._controller.controller import Permission, Where
from ..._controller.index import Index
from .components import PORT_ANNOTATION, Component, declared_mode, mode_named
from .config import SHIPPED_CONFIG, KServeConfig, Section
from .runtimes import SHIPPED_RUNTIMES, choose_runtime, model_format, shipped_runtime_name

SERVICES = ("serving.kserve.io/v1beta1", "InferenceService")
_RUNTIMES_VERSION = "serving.kserve.io/v1alpha1"

READ_SERVICES = [
    Permission("serving.kserve.io", ["inferenceservices", "servingruntimes"], ["list"]),
    Permission(
        "serving.kserve.io",
        ["clusterservingruntimes"],
        ["get", "list"],
        where=Where.CLUSTER,
        note="Optional. Without it, the ports of KServe's shipped runtimes are assumed.",
    ),
]
READ_CONFIG = Permission("", ["configmaps"], ["get"], ["inferenceservice-config"], Where.KSERVE)


class ConfigForbidden(SteadyStateError):
    """Guessing the settings instead could rewrite or prune every collector."""

    reason = Reason.FORBIDDEN


def config_map_named(option: Mapping[str, str]) -> tuple[str, str]:
    return check_namespace(option["namespace"], "kserve_config_map.namespace"), option["name"]


class KServe:
    def __init__(
        self, cluster: Cluster, namespaces: Sequence[str], config_map: tuple[str, str], warn: Callable[[str], None]
    ) -> None:
        self._cluster = cluster
        self._config_map = config_map
        self._warn = warn
        self._index = Index(cluster, namespaces)
        self._cluster_runtimes: dict[str, Manifest | None] = {}
        self._has_all_cluster_runtimes: bool | None = None  # None until a list has been tried

    @property
    def is_config_elsewhere(self) -> bool:
        """Whether KServe is installed, and so has settings, which are not where they were looked for."""
        return self._config is SHIPPED_CONFIG and self._is_installed

    def section(self, key: str) -> Section:
        if isinstance(self._config, ConfigForbidden):
            raise self._config
        if self.is_config_elsewhere:
            self._warn(
                f"The cluster serves InferenceServices, but has no ConfigMap {'/'.join(self._config_map)}, so KServe's "
                f"shipped settings are used, which may not be yours. Set kserve_config_map to where KServe keeps "
                "it: Kubeflow uses the namespace kubeflow."
            )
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
        if self._has_all_cluster_runtimes is not None:
            return
        resource = self._cluster.discovery.find(_RUNTIMES_VERSION, "ClusterServingRuntime")
        try:
            found = self._index.in_namespace(resource, None) if resource else {}
        except ApiError as error:
            if error.code != 403:
                raise
            self._has_all_cluster_runtimes = False
            return
        self._cluster_runtimes = dict(found)
        self._has_all_cluster_runtimes = True

    @cached_property
    def _is_installed(self) -> bool:
        return self._cluster.discovery.find(*SERVICES) is not None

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
                "Grant get on it by a Role in that namespace, or set kserve_config and each service's deployment mode. "
                "Under Kubeflow, set kserve_config_map.namespace to kubeflow."
            )
        return KServeConfig(found.get("data") or {}, f"ConfigMap {namespace}/{name}") if found else SHIPPED_CONFIG

    @cached_property
    def _disallowed_annotations(self) -> list[str]:
        if isinstance(self._config, ConfigForbidden):
            return []
        return self._config.section("inferenceService").texts("serviceAnnotationDisallowedList")

    def _runtime_of(self, predictor: Component) -> Manifest | None:
        status = predictor.service.get("status") or {}
        chosen = dig(predictor.spec, "model", "runtime")
        local, shared = (chosen or status.get(field) for field in ("servingRuntimeName", "clusterServingRuntimeName"))
        if not local and not shared and model_format(predictor.spec):
            return self._runtime_by_format(predictor)
        runtime = self._runtimes_in(predictor.namespace).get(local) if local else None
        return runtime or (self._cluster_runtime(shared) if shared else None)

    def _runtime_by_format(self, predictor: Component) -> Manifest | None:
        """Choose as KServe does, which prefers any ServingRuntime of the namespace to a ClusterServingRuntime."""
        try:
            if local := choose_runtime(predictor.spec, self._runtimes_in(predictor.namespace).values()):
                return local
        except ApiError as error:
            if error.code != 403:
                raise
            self._warn_about_guess(predictor, "ServingRuntimes")
        self.list_cluster_runtimes()
        if self._has_all_cluster_runtimes:
            return choose_runtime(predictor.spec, filter(None, self._cluster_runtimes.values()))
        self._warn_about_guess(predictor, "ClusterServingRuntimes")
        name = shipped_runtime_name(predictor.spec)
        return self._cluster_runtime(name) if name else None

    def _warn_about_guess(self, predictor: Component, unlisted: str) -> None:
        if PORT_ANNOTATION not in predictor.annotations({}, ()):
            self._warn(
                f"{describe(predictor.service)}: It names no runtime, and {unlisted} may not be listed, so its metrics "
                f"port is a guess. Grant list on them, or set spec.predictor.model.runtime or {PORT_ANNOTATION}."
            )

    def _runtimes_in(self, namespace: str) -> Mapping[str, Manifest]:
        """Raise ApiError if the ServingRuntimes of this namespace cannot be listed."""
        resource = self._cluster.discovery.find(_RUNTIMES_VERSION, "ServingRuntime")
        return self._index.in_namespace(resource, namespace) if resource else {}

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
                annotations = {PORT_ANNOTATION: SHIPPED_RUNTIMES[name].port} if name in SHIPPED_RUNTIMES else {}
                self._cluster_runtimes[name] = {"spec": {"annotations": annotations}}
        return self._cluster_runtimes.get(name)
