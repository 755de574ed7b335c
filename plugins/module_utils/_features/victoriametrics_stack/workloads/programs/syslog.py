"""The syslog listeners of vlsingle, vlinsert and vlagent."""

from __future__ import annotations

from collections.abc import Sequence

from ....._base.data import Manifest
from ...parents.volumes import volume_name
from ..flags import positional, single_quoted_positional
from ..pod_builder import PodBuilder, from_secret
from ..volumes import is_mountable


def add_syslog(builder: PodBuilder) -> None:
    syslog = builder.section.get("syslogSpec", {})
    for protocol in ("tcp", "udp"):
        _add_listeners(builder, protocol, syslog.get(f"{protocol}Listeners", []))
    configs = [each.get("tlsConfig") for each in syslog.get("tcpListeners", ())]
    files = [
        [_tls_file(builder, tls or {}, item, index) for item in ("cert", "key")] for index, tls in enumerate(configs)
    ]
    builder.flags += positional("-syslog.tls", [None if tls is None else True for tls in configs])
    builder.flags += positional("-syslog.tlsCertFile", [cert for cert, key in files])
    builder.flags += positional("-syslog.tlsKeyFile", [key for cert, key in files])


def _add_listeners(builder: PodBuilder, protocol: str, listeners: Sequence[Manifest]) -> None:
    for index, listener in enumerate(listeners):
        if not 0 < listener["listenPort"] < 65536:
            builder.refuse("must be from 1 to 65535.", "syslogSpec", f"{protocol}Listeners", index, "listenPort")
        builder.add_port(f"syslog-{protocol}-{index}", listener["listenPort"], protocol.upper())
    builder.flags += positional(f"-syslog.listenAddr.{protocol}", [f":{each['listenPort']}" for each in listeners])
    for name in ("tenantID", "compressMethod"):
        builder.flags += positional(f"-syslog.{name}.{protocol}", [each.get(name) for each in listeners])
    for name in ("streamFields", "ignoreFields", "decolorizeFields"):
        texts = [each.get(name, "") for each in listeners]
        builder.flags += single_quoted_positional(f"-syslog.{name}.{protocol}", texts)


def _tls_file(builder: PodBuilder, tls: Manifest, item: str, index: int) -> str | None:
    reference = tls.get(f"{item}Secret")
    if tls.get(f"{item}File") or reference is None:
        return tls.get(f"{item}File")
    path = (*builder.component.path, "syslogSpec", "tcpListeners")
    if not is_mountable(builder, reference, *path, index, "tlsConfig", f"{item}Secret"):
        return None
    folder = f"/etc/{'vl' if builder.program == 'vlagent' else 'vm'}/tls-server-secrets/{reference['name']}"
    if not any(each["mountPath"] == folder for each in builder.mounts["syslog"]):
        name = volume_name(f"secret-tls-{reference['name']}")
        builder.add_volume(name, from_secret(reference["name"]), folder, read_only=False, group="syslog")
    return f"{folder}/{reference['key']}"
