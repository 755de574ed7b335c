"""Checks a component's own volumes and mounts against those that its pod gets anyway."""

from __future__ import annotations

import re

from ...._base.data import Manifest, dig
from ..core.scope import Scope
from ..scrape.generator import scrapes
from ..vmauth.generator import has_external_config
from .components import SINGLES, Component

_SCRAPING = ("tls-assets", "config-out", "config", "sc-files-out")
_ALWAYS = {
    "vmalert": ("config", "tls-assets", "rules-out"),
    "vmalertmanager": ("config-out", "tls-assets"),
}
# A pod has these only in some cases, which may depend on its selected objects or on the cluster. A mount may name them.
_RELOADER = "kube-api-access|vm-config-reload-auth-secret"
_PIPELINES = f"{_RELOADER}|stream-aggr|relabelings-assets|openshift-service-ca|sc-raw-[0-9]+"
_SOMETIMES = {
    "vmagent": f"{_PIPELINES}|tls-assets|config-out|config",
    "vmsingle": _PIPELINES,
    "vlsingle": "secret-tls-.+",
    "vlinsert": "secret-tls-.+",
    "vlagent": ".+",  # A remote write's Secret gives a volume of its own name.
    "vmalert": f"{_RELOADER}|vmalert-notifier-config|rules-src-[0-9]+",
    "vmalertmanager": f"{_RELOADER}|templates-.+",
    "vmauth": f"{_RELOADER}|tls-assets",
}


def volume_name(text: str) -> str:
    return re.sub("[^a-z0-9-]+", "-", text.lower())[:63].strip("-")


def check_volumes(component: Component, spec: Manifest, scope: Scope) -> None:
    section = component.section
    taken = _generated_volumes(component, spec, scope)
    for field, prefix in (("secrets", "secret-"), ("configMaps", "configmap-"), ("volumes", "")):
        for index, item in enumerate(section.get(field, ())):
            name = volume_name(prefix + item) if prefix else item["name"]
            if name in taken:
                scope.refuse("gives the pod a second volume of one name.", field, index, *(() if prefix else ("name",)))
            taken.add(name)
    pvcs = {dig(pvc, "metadata", "name") for pvc in section.get("claimTemplates", ())}
    available = {*taken, *pvcs, data_volume_name(component, scope)}
    for index, mount in enumerate(section.get("volumeMounts", ())):
        if mount["name"] not in available and not re.fullmatch(_SOMETIMES.get(component.program, ""), mount["name"]):
            scope.refuse("names no volume of the pod.", "volumeMounts", index, "name")


def has_pvc(single: Manifest) -> bool:
    return requests_size(single.get("storage"))


def requests_size(claim_spec: Manifest | None) -> bool:
    size = str(dig(claim_spec, "resources", "requests", "storage", default=""))
    return bool(re.match(r"\+?[0.]*[1-9]", size))


def _generated_volumes(component: Component, spec: Manifest, scope: Scope) -> set[str]:
    """Return those that the pod is sure to have, and that a volume of the user's does not replace."""
    section = component.section
    names = set(_ALWAYS.get(component.program, ()))
    if component.role == "balancer":
        names.add("vmauth-lb-config")
    if component.program in ("vmagent", "vmsingle") and scrapes(scope.kube_object, spec):
        names.update(_SCRAPING)
    if component.program == "vmauth" and not dig(spec, "externalConfig", "localPath"):
        names.add("config" if has_external_config(spec) else "config-out")
    if dig(spec, "license", "keyRef") and component.program != "vmalertmanager":
        names.add("license")
    if section.get("tmpDataPath"):
        return names
    is_single = component.program in SINGLES.values()
    if has_pvc(section) if is_single else component.is_stateful and {"storage", "statefulStorage"} & set(section):
        names.add(data_volume_name(component, scope))
    return names


def data_volume_name(component: Component, scope: Scope) -> str:
    usual = {
        **dict.fromkeys(SINGLES.values(), "data"),
        "vmagent": "persistent-queue-data",
        "vlagent": "tmp-data",
        "vmselect": "vmselect-cachedir",
        "vmalertmanager": f"vmalertmanager-{scope.kube_object.name}-db",
    }
    own = (
        dig(component.section, "storage", "volumeClaimTemplate", "metadata", "name") if component.is_headless else None
    )
    return str(own or usual.get(component.program, f"{component.program}-db" if component.role == "storage" else ""))
