"""Alertmanager, whose flags and ports are not those of the VictoriaMetrics programs."""

from __future__ import annotations

import re

from ....._base.data import dig
from ...parents.volumes import volume_name
from ..draft import ConfigSecret, Draft, Port, Reloader, empty_dir, field_variable, from_config_map, from_secret
from ..flags import flag, flags_of
from ..parent import filled
from ..storage import add_data_mount, add_stateful_storage

_MESH_PORT = 9094
_VERSION = re.compile(r"v?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?(-[^+]+)?(\+.+)?")
_SERVER_FILES = {
    "webConfig": ("--web.config.file", "webserver_config.yaml"),
    "gossipConfig": ("--cluster.tls-config", "gossip_config.yaml"),
}


def describe(draft: Draft) -> None:
    spec = draft.section
    draft.uses_tls = dig(spec, "webConfig", "tls_server_config") is not None
    draft.uses_proxy = False
    draft.path_prefix = spec.get("routePrefix") or "/"
    draft.first_env.append(field_variable("POD_IP", "status.podIP"))
    _add_ports(draft)
    _add_configuration(draft)
    _add_peers(draft)
    add_stateful_storage(draft, spec.get("storage"))
    add_data_mount(draft, "/alertmanager", **filled(subPath="storage" in spec and "alertmanager-db"))
    draft.flags += [
        "--storage.path=/alertmanager",
        f"--data.retention={spec.get('retention') or '120h'}",
        f"--web.route-prefix={draft.path_prefix}",
        *flags_of(spec, "externalURL>web.external-url logFormat>log.format", "--"),
    ]
    if spec.get("logLevel") != "info":
        draft.flags += flag("--log.level", spec.get("logLevel", "").lower())
    if _has_strict_mode(draft.image_tag):
        draft.flags.append("--enable-feature=utf8-strict-mode")


def _has_strict_mode(tag: str) -> bool:
    found = _VERSION.fullmatch(tag)
    return found is not None and (int(found[1]), int(found[2]), int(found[3] or 0), not found[4]) >= (0, 28, 0, True)


def _add_ports(draft: Draft) -> None:
    name = draft.section.get("portName") or "web"
    is_local = draft.section.get("listenLocal")
    draft.flags.append(f"--web.listen-address={draft.parent.loopback if is_local else ''}:{draft.port}")
    draft.own_port = Port("http", draft.port, target=name)
    web = [] if is_local else [Port(name, draft.port)]
    draft.container_ports = [*web, Port("mesh-tcp", _MESH_PORT), Port("mesh-udp", _MESH_PORT, "UDP")]
    draft.service_ports = [draft.own_port, Port("tcp-mesh", _MESH_PORT), Port("udp-mesh", _MESH_PORT, "UDP")]


def _add_configuration(draft: Draft) -> None:
    spec = draft.section
    secret = ConfigSecret(f"{draft.name}-config", "alertmanager.yaml.gz", "/etc/alertmanager/config")
    assets = draft.parent.scope.tls_folder
    draft.reloader = Reloader(secret, watched=("tls-assets", "configMaps", "templates"))
    draft.add_volume("config-out", empty_dir(), secret.folder)
    draft.add_volume("tls-assets", from_secret(secret.name), assets)
    draft.flags.append(f"--config.file={secret.path}")
    draft.flags += [f"{name}={assets}/{key}" for field, (name, key) in _SERVER_FILES.items() if field in spec]
    for name in dict.fromkeys(template.get("name", "") for template in spec.get("templates", ())):
        volume = volume_name(f"templates-{name}")
        draft.add_volume(volume, from_config_map(name), f"/etc/vm/templates/{name}", group="templates")


def _add_peers(draft: Draft) -> None:
    parent = draft.parent
    domain = f"{draft.name}.{parent.namespace}{f'.svc.{parent.domain}.' if parent.domain else ''}"
    peers = [f"{draft.name}-{number}.{domain}:{_MESH_PORT}" for number in range(draft.replicas)]
    draft.flags += [
        f"--cluster.listen-address={'' if draft.replicas == 1 else f'[$(POD_IP)]:{_MESH_PORT}'}",
        *flag("--cluster.advertise-address", draft.section.get("clusterAdvertiseAddress")),
        *(f"--cluster.peer={peer}" for peer in (*peers, *draft.section.get("additionalPeers", ()))),
    ]
