"""A VMAuth's configuration file and listen addresses."""

from __future__ import annotations

from ....._base.data import dig
from ...core.results import Configuration
from ..pod_builder import ConfigSecret, PodBuilder, Port, Reloader, empty_dir, from_secret
from ..volumes import is_mountable

_FOLDER = "/opt/vmauth"
_FILE = "config.yaml"


def describe(builder: PodBuilder) -> None:
    spec = builder.section
    _add_configuration(builder)
    if spec.get("useProxyProtocol"):
        builder.flags.append("-httpListenAddr.useProxyProtocol=true")
        builder.uses_proxy = True
    if port := spec.get("internalListenPort"):
        builder.flags.append(f"-httpInternalListenAddr=:{port}")
        builder.add_port("internal", port)
        builder.own_port = Port("internal", int(port))
        builder.uses_proxy = False
    if spec.get("waitForConfigReload"):
        builder.warn("is ignored, since it needs a route to each pod's address.", "waitForConfigReload")


def complete(builder: PodBuilder, configuration: Configuration) -> None:
    if configuration.tls_files and builder.reloader and builder.reloader.secret:
        builder.add_volume("tls-assets", from_secret(builder.reloader.secret.name), builder.parent.scope.tls_folder)


def _add_configuration(builder: PodBuilder) -> None:
    spec = builder.section
    reference = dig(spec, "externalConfig", "secretRef")
    if reference is None and spec.get("configSecret"):
        reference = {"name": spec["configSecret"], "key": _FILE}
    if reference is None and (path := dig(spec, "externalConfig", "localPath")):
        builder.flags += [f"-auth.config={path}", "-configCheckInterval=1m"]
        return
    builder.flags.append(f"-auth.config={_FOLDER}/{_FILE}")
    if reference is None:
        builder.reloader = Reloader(ConfigSecret(f"vmauth-config-{builder.parent.name}", f"{_FILE}.gz", _FOLDER))
        builder.add_volume("config-out", empty_dir(), _FOLDER, read_only=False)
    elif "externalConfig" not in spec or is_mountable(builder, reference, "externalConfig", "secretRef"):
        source = {"secretName": reference["name"], "items": [{"key": reference["key"], "path": _FILE}]}
        builder.add_volume("config", {"secret": source}, _FOLDER, read_only=False)
