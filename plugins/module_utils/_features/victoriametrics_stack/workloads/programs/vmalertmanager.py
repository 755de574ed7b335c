"""Alertmanager, whose flags and ports are not those of the VictoriaMetrics programs."""

from __future__ import annotations

import re

from ....._base.data import dig
from ...parents.volumes import volume_name
from ..flags import flag, flags_of
from ..images import main_tag
from ..parent import filled
from ..pod_builder import (
    ConfigSecret,
    PodBuilder,
    Port,
    Reloader,
    empty_dir,
    field_variable,
    from_config_map,
    from_secret,
)
from ..storage import add_data_mount, add_stateful_storage

_MESH_PORT = 9094
_VERSION = re.compile(r"v?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?(-[^+]+)?(\+.+)?")
_SERVER_FILES = {
    "webConfig": ("--web.config.file", "webserver_config.yaml"),
    "gossipConfig": ("--cluster.tls-config", "gossip_config.yaml"),
}


def describe(builder: PodBuilder) -> None:
    spec = builder.section
    builder.uses_tls = dig(spec, "webConfig", "tls_server_config") is not None
    builder.uses_proxy = False
    builder.path_prefix = spec.get("routePrefix") or "/"
    builder.first_env.append(field_variable("POD_IP", "status.podIP"))
    _add_ports(builder)
    _add_configuration(builder)
    _add_peers(builder)
    add_stateful_storage(builder, spec.get("storage"))
    add_data_mount(builder, "/alertmanager", **filled(subPath="storage" in spec and "alertmanager-db"))
    builder.flags += [
        "--storage.path=/alertmanager",
        f"--data.retention={spec.get('retention') or '120h'}",
        f"--web.route-prefix={builder.path_prefix}",
        *flags_of(spec, "externalURL>web.external-url logFormat>log.format", "--"),
    ]
    if spec.get("logLevel") != "info":
        builder.flags += flag("--log.level", spec.get("logLevel", "").lower())
    if _has_strict_mode(main_tag(builder)):
        builder.flags.append("--enable-feature=utf8-strict-mode")


def _has_strict_mode(tag: str) -> bool:
    found = _VERSION.fullmatch(tag)
    return found is not None and (int(found[1]), int(found[2]), int(found[3] or 0), not found[4]) >= (0, 28, 0, True)


def _add_ports(builder: PodBuilder) -> None:
    name = builder.section.get("portName") or "web"
    is_local = builder.section.get("listenLocal")
    builder.flags.append(f"--web.listen-address={builder.parent.loopback if is_local else ''}:{builder.port}")
    builder.own_port = Port("http", builder.port, target=name)
    web = [] if is_local else [Port(name, builder.port)]
    builder.container_ports = [*web, Port("mesh-tcp", _MESH_PORT), Port("mesh-udp", _MESH_PORT, "UDP")]
    builder.service_ports = [builder.own_port, Port("tcp-mesh", _MESH_PORT), Port("udp-mesh", _MESH_PORT, "UDP")]


def _add_configuration(builder: PodBuilder) -> None:
    spec = builder.section
    secret = ConfigSecret(f"{builder.name}-config", "alertmanager.yaml.gz", "/etc/alertmanager/config")
    assets = builder.parent.scope.tls_folder
    builder.reloader = Reloader(secret, watched=("tls-assets", "configMaps", "templates"))
    builder.add_volume("config-out", empty_dir(), secret.folder)
    builder.add_volume("tls-assets", from_secret(secret.name), assets)
    builder.flags.append(f"--config.file={secret.path}")
    builder.flags += [f"{name}={assets}/{key}" for field, (name, key) in _SERVER_FILES.items() if field in spec]
    for name in dict.fromkeys(template.get("name", "") for template in spec.get("templates", ())):
        volume = volume_name(f"templates-{name}")
        builder.add_volume(volume, from_config_map(name), f"/etc/vm/templates/{name}", group="templates")


def _add_peers(builder: PodBuilder) -> None:
    parent = builder.parent
    domain = f"{builder.name}.{parent.namespace}{f'.svc.{parent.domain}.' if parent.domain else ''}"
    peers = [f"{builder.name}-{number}.{domain}:{_MESH_PORT}" for number in range(builder.replicas)]
    builder.flags += [
        f"--cluster.listen-address={'' if builder.replicas == 1 else f'[$(POD_IP)]:{_MESH_PORT}'}",
        *flag("--cluster.advertise-address", builder.section.get("clusterAdvertiseAddress")),
        *(f"--cluster.peer={peer}" for peer in (*peers, *builder.section.get("additionalPeers", ()))),
    ]
