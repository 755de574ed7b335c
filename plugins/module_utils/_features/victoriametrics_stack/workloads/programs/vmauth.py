"""A VMAuth's configuration file and listen addresses."""

from __future__ import annotations

from ....._base.data import dig
from ...core.results import Configuration
from ..draft import ConfigSecret, Draft, Port, Reloader, empty_dir, from_secret
from ..volumes import is_mountable

_FOLDER = "/opt/vmauth"
_FILE = "config.yaml"


def describe(draft: Draft) -> None:
    spec = draft.section
    _add_configuration(draft)
    if spec.get("useProxyProtocol"):
        draft.flags.append("-httpListenAddr.useProxyProtocol=true")
        draft.uses_proxy = True
    if port := spec.get("internalListenPort"):
        draft.flags.append(f"-httpInternalListenAddr=:{port}")
        draft.add_port("internal", port)
        draft.own_port = Port("internal", int(port))
        draft.uses_proxy = False
    if spec.get("waitForConfigReload"):
        draft.warn("is ignored, since it needs a route to each pod's address.", "waitForConfigReload")


def complete(draft: Draft, configuration: Configuration) -> None:
    if configuration.tls_files and draft.reloader and draft.reloader.secret:
        draft.add_volume("tls-assets", from_secret(draft.reloader.secret.name), draft.parent.scope.tls_folder)


def _add_configuration(draft: Draft) -> None:
    spec = draft.section
    reference = dig(spec, "externalConfig", "secretRef")
    if reference is None and spec.get("configSecret"):
        reference = {"name": spec["configSecret"], "key": _FILE}
    if reference is None and (path := dig(spec, "externalConfig", "localPath")):
        draft.flags += [f"-auth.config={path}", "-configCheckInterval=1m"]
        return
    draft.flags.append(f"-auth.config={_FOLDER}/{_FILE}")
    if reference is None:
        draft.reloader = Reloader(ConfigSecret(f"vmauth-config-{draft.parent.name}", f"{_FILE}.gz", _FOLDER))
        draft.add_volume("config-out", empty_dir(), _FOLDER, read_only=False)
    elif "externalConfig" not in spec or is_mountable(draft, reference, "externalConfig", "secretRef"):
        source = {"secretName": reference["name"], "items": [{"key": reference["key"], "path": _FILE}]}
        draft.add_volume("config", {"secret": source}, _FOLDER, read_only=False)
