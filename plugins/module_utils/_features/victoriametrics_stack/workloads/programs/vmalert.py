"""A VMAlert's servers and rule files."""

from __future__ import annotations

from ...core.results import Configuration
from ...core.selectors import selects_any
from ..connections import connection_values
from ..flags import flag, flags_of, list_item, quoted
from ..parent import Parent
from ..pod_builder import PodBuilder, Reloader, Unpacked, empty_dir, from_config_map, from_secret, mount
from .notifiers import PASSWORDS, add_notifiers
from .scraping import add_tls_assets

_RULES = "/etc/vmalert/rules-out"
_SERVERS = {
    "datasource": "",
    "remoteWrite": "concurrency flushInterval maxBatchSize maxQueueSize",
    "remoteRead": "lookback",
}


def describe(builder: PodBuilder) -> None:
    spec = builder.section
    for name, fields in _SERVERS.items():
        if name in spec:
            builder.flags += _server_flags(builder.parent, name) + flags_of(spec[name], fields, f"-{name}.")
    builder.flags += flags_of(spec, "evaluationInterval")
    labels = spec.get("externalLabels", {})
    builder.flags += [f"-external.label={list_item(f'{key}={value}')}" for key, value in labels.items()]
    builder.flags += [f"-rule={quoted(path)}" for path in spec.get("rulePath", ())]
    add_notifiers(builder)
    builder.add_volume("config", from_secret(builder.name), PASSWORDS)
    add_tls_assets(builder)
    builder.add_volume("rules-out", empty_dir(), _RULES)
    if selects_any(spec, "rule"):
        builder.reloader = Reloader(watched=("configMaps",), output=mount("rules-out", _RULES, read_only=False))


def complete(builder: PodBuilder, configuration: Configuration) -> None:
    if builder.reloader is None:
        return
    if not any(document.data["groups"] for document in configuration.documents) and _runs_without_rule_files(builder):
        configuration.documents.clear()
    for number, config_map in enumerate(sorted({document.name for document in configuration.documents})):
        name = f"rules-src-{number}"
        builder.add_volume(name, from_config_map(config_map), group="rules-src")
        builder.flags.append(f'-rule="{_RULES}/{name}/*.yaml"')
        builder.reloader.unpacked.append(Unpacked(mount(name, f"/etc/vmalert/{name}"), f"{_RULES}/{name}"))


def _runs_without_rule_files(builder: PodBuilder) -> bool:
    """The operator mounts none until there is a rule, and an empty one would restart the pods."""
    reloader = builder.running("config-reloader")
    return bool(reloader) and not any(each["name"] == "rules-src-0" for each in reloader.get("volumeMounts", ()))


def _server_flags(parent: Parent, server: str) -> list[str]:
    with parent.scope.at(server):
        values = connection_values(parent, parent.spec[server], PASSWORDS)
    flags = flag(f"--{server}.headers", values.pop("headers"))
    flags += [f"-{server}.{name}={values.pop(name)}" for name in ("oauth2.tokenUrl", "oauth2.scopes") if name in values]
    return flags + flags_of(values, " ".join(values), f"-{server}.")
