"""Turns the settings of the operator's Deployment into our options, and names those that have no counterpart."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..._base.data import Manifest, dig
from ..._base.errors import InputError
from .core import defaults
from .core.images import release_of, tag_of
from .core.settings import Settings
from .stack import PARENTS, SELECTED_KINDS

_FOLLOWED_RELEASE = (0, 74)
_NO_COUNTERPART = "has no counterpart."


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "t", "true", "0", "f", "false"):
        raise InputError("it is neither true nor false.")
    return text.lower() in ("1", "t", "true")


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _pairs(text: str) -> dict[str, str]:
    return {key: value for key, equals, value in (word.partition("=") for word in _words(text))}


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", text):
        raise InputError("it is not a whole number.")
    return int(text)


_Option = tuple[str, Callable[[str], Any]]
_STACK: dict[str, _Option] = {
    "WATCH_NAMESPACE": ("namespaces", _words),
    "VM_METRICS_VERSION": ("metrics_version", str),
    "VM_LOGS_VERSION": ("logs_version", str),
    "VM_TRACES_VERSION": ("traces_version", str),
    "VM_VMALERTMANAGER_ALERTMANAGERVERSION": ("alertmanager_version", str),
    # Of these three the last wins.
    "VM_OPERATOR_VERSION": ("config_reloader_image", "victoriametrics/operator:config-reloader-{}".format),
    "VM_CONFIG_RELOADER_IMAGE": ("config_reloader_image", str),
    "VM_CUSTOMCONFIGRELOADERIMAGE": ("config_reloader_image", str),
    "VM_CONTAINERREGISTRY": ("container_registry", str),
    "VM_CLUSTERDOMAINNAME": ("cluster_domain_name", str),
    "VM_ENABLETCP6": ("enable_tcp6", _switch),
    "VM_LOOPBACK": ("loopback", str),
    "VM_ENABLESTRICTSECURITY": ("enable_strict_security", _switch),
    "VM_OPENSHIFT_COMPATIBILITY": (
        "openshift_compatibility",
        lambda text: {"true": "enabled", "false": "disabled"}.get(text, text),
    ),
    "VM_DISABLESELFSERVICESCRAPECREATION": ("disable_self_service_scrape_creation", _switch),
    "VM_ENABLE_DEFAULT_PRESTOP_HOOK": ("enable_default_prestop_hook", _switch),
    "VM_VMSERVICESCRAPEDEFAULT_ENFORCEENDPOINTSLICES": ("enforce_endpoint_slices", _switch),
    "VM_CONFIG_DATA_BUDGET_BYTES": ("config_data_budget_bytes", _number),
    "VM_COMMON_LABELS": ("common_labels", _pairs),
    "VM_COMMON_ANNOTATIONS": ("common_annotations", _pairs),
    "-disableSecretKeySpaceTrim": ("disable_secret_key_space_trim", _switch),
}
_CONVERTER: dict[str, _Option] = {
    "VM_ENABLEDPROMETHEUSCONVERTEROWNERREFERENCES": ("owner_references", _switch),
    "VM_PROMETHEUSCONVERTERADDARGOCDIGNOREANNOTATIONS": ("argocd_ignore", _switch),
    "VM_FILTERPROMETHEUSCONVERTERLABELPREFIXES": ("drop_label_prefixes", _words),
    "VM_FILTERPROMETHEUSCONVERTERANNOTATIONPREFIXES": ("drop_annotation_prefixes", _words),
}
_CONVERTED = {
    f"VM_ENABLEDPROMETHEUSCONVERTER_{'SERVICESCRAPE' if kind == 'ServiceMonitor' else kind.upper()}": kind
    for kind in ("ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig")
}
_DISABLED_KINDS = "-controller.disableReconcileFor"

_ROLES = ("storage", "select", "insert")
# The components that each prefix of a variable is for. A whole cluster's comes before those of its components.
_COMPONENTS = {
    **{
        f"VM_{name.upper()}DEFAULT_": [name]
        for name in ("vmsingle", "vmagent", "vmalert", "vlsingle", "vlogs", "vlagent", "vtsingle")
    },
    "VM_VMAUTHDEFAULT_": ["vmauth", "vmclusterlb", "vlclusterlb", "vtclusterlb"],
    "VM_VMALERTMANAGER_": ["vmalertmanager"],
    "VM_CONFIG_RELOADER_": ["config_reloader"],
    **{f"VM_{each.upper()}CLUSTERDEFAULT_": [each + role for role in _ROLES] for each in ("vm", "vl", "vt")},
    **{
        f"VM_{each}CLUSTERDEFAULT_{each}{role}DEFAULT_".upper(): [each + role]
        for each in ("vm", "vl")
        for role in _ROLES
    },
    **{f"VM_VTCLUSTERDEFAULT_{role.upper()}_": [f"vt{role}"] for role in _ROLES},
}
_CELLS: dict[str, _Option] = {
    **dict.fromkeys(("IMAGE", "ALERTMANAGERDEFAULTBASEIMAGE"), ("image", str)),
    "VERSION": ("version", str),
    "PORT": ("port", str),
    "USEDEFAULTRESOURCES": ("use_default_resources", _switch),
    "TERMINATION_GRACE_PERIOD_SECONDS": ("termination_grace_period_seconds", _number),
    **{
        name: (f"{resource}_{bound.lower()}", str)
        for bound in ("LIMIT", "REQUEST")
        for resource, short in (("cpu", "CPU"), ("memory", "MEM"))
        for name in (f"RESOURCE_{bound}_{short}", f"{bound}_{resource.upper()}")
    },
}
# These say how the operator works, or repeat what we do anyway.
_WITHOUT_EFFECT = re.compile(
    r"VM_(APPREADYTIMEOUT|PODWAITREADY\w+|(PVC_)?WAIT_READY_\w+|FORCERESYNCINTERVAL|(GATEWAY|VPA)_API_ENABLED)=.*"
    r"|VM_PSPAUTOCREATEENABLED=.*|VM_PROMCR_VALIDATION_ENABLED=false"
    r"|\w+_EPHEMERAL_STORAGE=unlimited|\w+_VMINSERTPORT=8400|\w+_VMSELECTPORT=8401"
)
_USUAL_VERSIONS = {
    "VM_METRICS_VERSION": defaults.METRICS_VERSION,
    "VM_LOGS_VERSION": defaults.LOGS_VERSION,
    "VM_TRACES_VERSION": defaults.TRACES_VERSION,
    "VM_OPERATOR_VERSION": defaults.RELOADER_IMAGE.rpartition("-")[2],
}


def operator_settings(deployment: Manifest) -> Manifest:
    return _Translation(deployment).result()


class _Translation:
    """Each step takes the settings that it knows out of `_left`. No message quotes a value."""

    def __init__(self, deployment: Manifest) -> None:
        self._not_carried: dict[str, str] = {}
        self._container = _operator_in(deployment)
        self._left = {**self._variables(dig(deployment, "metadata", "namespace")), **dict(self._flags())}

    def result(self) -> Manifest:
        stack: Manifest = {}
        for name, (option, parse) in _STACK.items():
            stack.update(self._take(name, lambda text, option=option, parse=parse: _checked({option: parse(text)})))
        if components := self._component_defaults():
            stack["component_defaults"] = components
        stack.update(self._take(_DISABLED_KINDS, self._kinds))
        convert = self._converter({key: stack[key] for key in stack.keys() & {"namespaces"}})
        for name, text in self._left.items():
            if name.startswith("VM_") and not _WITHOUT_EFFECT.fullmatch(f"{name}={text}"):
                self._not_carried[name] = _NO_COUNTERPART
        release = release_of(tag_of(str(self._container.get("image", ""))))
        if release and release[:2] != _FOLLOWED_RELEASE:
            followed = ".".join(map(str, _FOLLOWED_RELEASE))
            self._not_carried["image"] = f"is not of the release {followed}, so its pod templates may differ from ours."
        rows = [{"name": name, "msg": f"{name} {why}"} for name, why in sorted(self._not_carried.items())]
        return {"stack": stack, "convert": convert, "not_carried": rows}

    def _variables(self, namespace: str | None) -> dict[str, str]:
        if self._container.get("envFrom"):
            self._not_carried["envFrom"] = "takes variables from a Secret or ConfigMap, which was not read."
        values: dict[str, str] = {}
        for variable in _items(self._container, "env", dict):
            name = str(variable.get("name"))
            if dig(variable, "valueFrom", "fieldRef", "fieldPath") == "metadata.namespace" and namespace:
                values[name] = namespace
            elif not variable.get("valueFrom"):
                values[name] = _expanded(r"\$\((\w+)\)", str(variable.get("value") or ""), values)
            elif name.startswith(("VM_", "WATCH_")):
                self._not_carried[name] = "has its value from elsewhere, which was not read."
        known = {**_USUAL_VERSIONS, **values}
        return {name: _expanded(r"\$\{(\w+)\}", text, known) for name, text in values.items() if text}

    def _flags(self) -> Iterator[tuple[str, str]]:
        words = [*_items(self._container, "command", str), *_items(self._container, "args", str)]
        for word, following in zip(words, [*words[1:], ""]):
            name, equals, value = word.lstrip("-").partition("=")
            if word.startswith("-"):
                yield f"-{name}", value if equals else following if f"-{name}" == _DISABLED_KINDS else "true"

    def _take(self, name: str, translate: Callable[..., Manifest]) -> Manifest:
        if name not in self._left:
            return {}
        try:
            return translate(self._left.pop(name))
        except InputError as error:
            self._not_carried[name] = f"has a value that cannot be used: {error}"
            return {}

    def _component_defaults(self) -> Manifest:
        def cell_of(text: str, component: str, option: _Option) -> Manifest:
            cell = {option[0]: option[1](text)}
            _checked({"component_defaults": {component: cell}})
            return cell

        found: Manifest = {}
        for prefix, components in _COMPONENTS.items():
            for suffix, option in _CELLS.items():
                cell = self._take(prefix + suffix, partial(cell_of, component=components[0], option=option))
                if cell:
                    found.update({component: {**found.get(component, {}), **cell} for component in components})
        return found

    def _kinds(self, text: str) -> Manifest:
        disabled = set(_words(text))
        kinds = [kind for kind in PARENTS if kind not in disabled]
        if not kinds:
            raise InputError("it leaves no kind of parent.")
        if disabled & SELECTED_KINDS.keys():
            self._not_carried[_DISABLED_KINDS] = (
                "names a kind that parents select. Only their selectors can leave it out."
            )
        return {"kinds": kinds} if disabled & PARENTS.keys() else {}

    def _converter(self, options: Manifest) -> Manifest | None:
        """Return None if the operator converts nothing."""
        for name, (option, parse) in _CONVERTER.items():
            options.update(self._take(name, lambda text, option=option, parse=parse: {option: parse(text)}))
        switches = {kind: self._take(name, lambda text: {"on": _switch(text)}) for name, kind in _CONVERTED.items()}
        kinds = [kind for kind, switch in switches.items() if switch.get("on", True)]
        if len(kinds) < len(switches):
            options["kinds"] = kinds
        return options if kinds else None


def _operator_in(deployment: Manifest) -> Manifest:
    containers: list[Manifest] = _items(dig(deployment, "spec", "template", "spec", default={}), "containers", dict)
    if deployment.get("kind") != "Deployment" or not containers:
        raise InputError("the input must be the operator's Deployment.")
    return next((each for each in containers if each.get("name") in ("operator", "manager")), containers[0])


def _items(holder: Any, field: str, kind: type) -> list[Any]:
    items = dig(holder, field) or []
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise InputError(f"the Deployment's {field} must be a list of {'mappings' if kind is dict else 'text'}.")
    return items


def _expanded(pattern: str, text: str, values: dict[str, str]) -> str:
    return re.sub(pattern, lambda found: values.get(found[1], found[0]), text)


def _checked(options: Manifest) -> Manifest:
    Settings.parse(options)
    return options
