"""The volumes that every program can have, and the order of all in each program's pod."""

from __future__ import annotations

from collections.abc import Mapping

from ...._base.data import Manifest
from ..core.references import is_plain_reference
from ..parents.volumes import volume_name
from .pod_builder import PodBuilder, from_config_map, from_secret, mount

TOKEN_MOUNT = mount("kube-api-access", "/var/run/secrets/kubernetes.io/serviceaccount")
_RELOAD_KEY_FOLDER = "/etc/vm/config-reload-auth"
_TOKEN_SOURCES = [
    {"serviceAccountToken": {"path": "token"}},
    {"configMap": {"name": "kube-root-ca.crt"}},
    {
        "downwardAPI": {
            "items": [{"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]
        }
    },
]
_PIPELINES = "stream-aggr relabelings-assets"
_ALERT = "own secrets configMaps license config tls-assets rules-out rules-src vmalert-notifier-config"
_OF_LOGS = "own syslog license secrets configMaps"
# The groups of the pod's volumes, and those of the main container's mounts.
_ORDERS = {
    "vmsingle": (
        f"data own tls-assets config-out config sc-files-out secrets configMaps {_PIPELINES} license openshift sc-raw "
        "reload-key token",
        f"data own config-out tls-assets config sc-files-out secrets configMaps {_PIPELINES} license openshift "
        "token reload-key",
    ),
    **dict.fromkeys(("vlsingle", "vtsingle", "vlogs"), ("data own secrets configMaps syslog license",) * 2),
    "vmstorage": ("own secrets configMaps license data", "data own secrets configMaps license"),
    "vmselect": ("own secrets configMaps license data", "data own secrets configMaps license"),
    "vminsert": ("own secrets configMaps license",) * 2,
    **dict.fromkeys(("vlstorage", "vtstorage"), (f"{_OF_LOGS} data", f"data {_OF_LOGS}")),
    **dict.fromkeys(("vlselect", "vtselect", "vlinsert", "vtinsert"), (_OF_LOGS, _OF_LOGS)),
    **dict.fromkeys(
        ("vmclusterlb", "vlclusterlb", "vtclusterlb"), ("vmauth-lb-config own secrets configMaps license",) * 2
    ),
    "vlagent": (
        "host syslog license own secrets configMaps remote-write token data",
        "host data syslog license own secrets configMaps remote-write token",
    ),
    "vmagent": (
        f"data own tls-assets config-out config sc-files-out {_PIPELINES} secrets configMaps license openshift sc-raw "
        "reload-key token stateful-queue",
        f"data own config-out tls-assets config sc-files-out {_PIPELINES} secrets configMaps license openshift "
        "token reload-key",
    ),
    "vmalert": (_ALERT, _ALERT),
    "vmalertmanager": (
        "config-out tls-assets secrets configMaps templates token data own",
        "config-out data tls-assets secrets configMaps templates own",
    ),
    "vmauth": (
        "own secrets configMaps license config-out config token reload-key tls-assets",
        "own secrets configMaps license config-out config reload-key tls-assets",
    ),
}


def pod_volumes(builder: PodBuilder) -> list[Manifest]:
    return _in_order(builder, builder.volumes, _ORDERS[builder.program][0])


def main_mounts(builder: PodBuilder) -> list[Manifest]:
    return _in_order(builder, builder.mounts, _ORDERS[builder.program][1])


def _in_order(builder: PodBuilder, groups: Mapping[str, list[Manifest]], order: str) -> list[Manifest]:
    items = [item for group in order.split() for item in groups.get(group, ())]
    if builder.program == "vmalert":
        return sorted(items, key=lambda item: item["name"]) + groups.get("reload-key", [])
    return items


def add_common_volumes(builder: PodBuilder) -> None:
    section = builder.section
    builder.volumes["own"] += section.get("volumes", ())
    builder.mounts["own"] += section.get("volumeMounts", ())
    for field, prefix, source, folder in (
        ("secrets", "secret", from_secret, "secrets"),
        ("configMaps", "configmap", from_config_map, "configs"),
    ):
        for name in section.get(field, ()):
            builder.add_volume(volume_name(f"{prefix}-{name}"), source(name), f"/etc/vm/{folder}/{name}", group=field)
    if section.get("disableAutomountServiceAccountToken"):
        _add_token(builder)
    if "configReloadAuthKeySecret" in section:
        _add_reload_key(builder)


def add_openshift_ca(builder: PodBuilder) -> None:
    if builder.parent.is_on_openshift:
        source = {"configMap": {"name": "openshift-service-ca.crt", "optional": True}}
        builder.add_volume("openshift-service-ca", source, "/etc/ssl/certs/openshift-service-ca", group="openshift")


def reload_key_url(builder: PodBuilder) -> str | None:
    if not builder.mounts["reload-key"]:
        return None
    return f"file://{_RELOAD_KEY_FOLDER}/{builder.section['configReloadAuthKeySecret']['key']}"


def is_mountable(builder: PodBuilder, reference: Manifest, *path: str | int) -> bool:
    """Check a reference to a key that the pod mounts. `path` starts below `spec`."""
    with builder.parent.scope.at(*path):
        return is_plain_reference(reference, builder.parent.scope)


def _add_token(builder: PodBuilder) -> None:
    is_discovering = builder.program == "vmagent" or builder.scrapes or builder.component.is_log_collector
    if not is_discovering and builder.program not in ("vmalertmanager", "vmauth"):
        return
    if not any(volume["name"] == TOKEN_MOUNT["name"] for volume in builder.volumes["own"]):
        source = {"projected": {"defaultMode": 420, "sources": _TOKEN_SOURCES}}
        builder.add_volume(TOKEN_MOUNT["name"], source, group="token")
    if is_discovering and not any(own["mountPath"] == TOKEN_MOUNT["mountPath"] for own in builder.mounts["own"]):
        builder.mounts["token"].append(TOKEN_MOUNT)


def _add_reload_key(builder: PodBuilder) -> None:
    reference = builder.section["configReloadAuthKeySecret"]
    if builder.program == "vmalertmanager":
        builder.warn("is ignored, since Alertmanager has no such flag.", "configReloadAuthKeySecret")
    elif is_mountable(builder, reference, "configReloadAuthKeySecret"):
        source = from_secret(reference["name"])
        builder.add_volume("vm-config-reload-auth-secret", source, _RELOAD_KEY_FOLDER, False, "reload-key")
