"""The rules that all generated containers share: images, resources, security contexts, and the user's own changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...._base.data import Manifest
from ..core.defaults import Defaults
from .parent import filled, picked, with_protocols, without
from .pod_builder import PodBuilder

_NOBODY = 65534
_RUN_AS = {"runAsNonRoot": True, "runAsUser": _NOBODY, "runAsGroup": _NOBODY}
_FS_GROUP = {"fsGroup": _NOBODY, "fsGroupChangePolicy": "OnRootMismatch"}
_CHOSEN_BY_OPENSHIFT = "runAsUser runAsGroup fsGroup fsGroupChangePolicy"
_ONLY_OF_CONTAINERS = "privileged capabilities readOnlyRootFilesystem allowPrivilegeEscalation procMount"
_OF_BOTH = "runAsUser runAsGroup runAsNonRoot seccompProfile appArmorProfile"
_STRICT_CONTAINER = {
    "privileged": False,
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_LIST_KEYS = {"env": "name", "ports": "containerPort", "volumeMounts": "mountPath"}


def resources_of(builder: PodBuilder, field: str, defaults: Defaults) -> Manifest:
    own = builder.section.get(field, {})
    requests, limits = dict(own.get("requests", {})), dict(own.get("limits", {}))
    usual = {
        "cpu": (defaults.cpu_request, defaults.cpu_limit),
        "memory": (defaults.memory_request, defaults.memory_limit),
    }
    has_defaults = builder.section.get("useDefaultResources", builder.defaults.use_default_resources)
    for name, (request, limit) in usual.items():
        if has_defaults and name not in requests and name not in limits:
            requests[name], limits[name] = request, limit
    return {**own, **filled(requests=filled(**requests), limits=filled(**limits))}


def security_contexts(builder: PodBuilder) -> tuple[Manifest, Manifest]:
    """Return that of the pod, and that of each generated container."""
    parent = builder.parent
    if (own := builder.section.get("securityContext")) is not None:
        return without(own, _ONLY_OF_CONTAINERS), picked(own, f"{_ONLY_OF_CONTAINERS} {_OF_BOTH}")
    is_strict = parent.spec.get("useStrictSecurity", parent.settings.enable_strict_security)
    if builder.section.get("useStrictSecurity", is_strict):
        pod = {**({} if builder.is_daemon_set else _RUN_AS), **_FS_GROUP, "seccompProfile": {"type": "RuntimeDefault"}}
        # The pods' logs belong to root.
        container = _STRICT_CONTAINER if builder.component.is_log_collector else {**_RUN_AS, **_STRICT_CONTAINER}
    elif builder.program == "vmalertmanager" and builder.data_template:
        pod, container = _FS_GROUP, {}
    else:
        return {}, {}
    dropped = _CHOSEN_BY_OPENSHIFT if parent.is_on_openshift else ""
    return without(pod, dropped), without(container, dropped)


def with_own_containers(generated: Sequence[Manifest], own: Sequence[Manifest]) -> list[Manifest]:
    """Merge each of the user's containers into the generated one of its name, or else append it."""
    containers = {container["name"]: _with_unique_variables(container) for container in generated}
    for container in own:
        containers[container["name"]] = _merged_container(containers.get(container["name"], {}), container)
    return [with_protocols(_with_unique_variables(container)) for container in containers.values()]


def _with_unique_variables(container: Manifest) -> Manifest:
    """Server-side apply refuses two variables of one name. The last is the one that the program would see."""
    last = {variable["name"]: variable for variable in container.get("env", ())}
    return {**container, **filled(env=[each for each in container.get("env", ()) if each is last[each["name"]]])}


def _merged_container(generated: Manifest, own: Manifest) -> Manifest:
    lists = {
        field: _merged_list(generated[field], own[field], key)
        for field, key in _LIST_KEYS.items()
        if field in generated and field in own
    }
    return {**_merged(generated, own), **lists}


def _merged(generated: Any, own: Any) -> Any:
    if not isinstance(generated, dict) or not isinstance(own, dict):
        return own
    return {**generated, **{key: _merged(generated.get(key), value) for key, value in own.items()}}


def _merged_list(generated: Sequence[Manifest], own: Sequence[Manifest], key: str) -> list[Manifest]:
    """Return the items in the order of a strategic merge patch. Only ports can share a key, as TCP and UDP."""
    groups: dict[Any, list[Manifest]] = {}
    for item in generated:
        groups.setdefault(item[key], []).append(item)
    order = list(groups)
    touched = {item[key] for item in own}
    placed: dict[Any, None] = {}
    for item in own:
        if item[key] in order:
            placed.update(dict.fromkeys(each for each in order[: order.index(item[key])] if each not in touched))
        placed[item[key]] = None
        _merge_into(groups.setdefault(item[key], []), item)
    placed.update(dict.fromkeys(order))
    return [item for each in placed for item in groups[each]]


def _merge_into(group: list[Manifest], item: Manifest) -> None:
    matches = [index for index, each in enumerate(group) if item.get("protocol") in (None, each.get("protocol", "TCP"))]
    if matches:
        group[matches[0]] = _merged(group[matches[0]], item)
    else:
        group.append(item)
