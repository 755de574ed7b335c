"""What vmagent and vmsingle share: ports to push to, a scrape configuration, and relabel and aggregation rules."""

from __future__ import annotations

from collections.abc import Sequence

from ....._base.data import Manifest
from ...core.results import Configuration, Document
from ..flags import flag, positional
from ..pod_builder import ConfigSecret, PodBuilder, Reloader, Unpacked, empty_dir, from_config_map, from_secret, mount

RELABELING_FOLDER = "/etc/vm/relabeling"
AGGREGATION_FOLDER = "/etc/vm/stream-aggr"
_OVERFLOW_FOLDER = "/etc/vm/sc-files"
_INSERT_PORTS = (
    ("graphitePort", "graphite", ("graphite-tcp", "graphite-udp")),
    ("influxPort", "influx", ("influx-tcp", "influx-udp")),
    ("openTSDBPort", "opentsdb", ("opentsdb-tcp", "opentsdb-udp")),
    ("openTSDBHTTPPort", "opentsdbHTTP", ("opentsdb-http",)),
)
_AGGREGATION_FILLERS = {
    **dict.fromkeys(("keepInput", "dropInput", "ignoreOldSamples", "enableWindows"), "false"),
    "ignoreFirstIntervals": "0",
    "ignoreFirstSampleInterval": "",
}


def add_insert_ports(builder: PodBuilder) -> None:
    for field, protocol, names in _INSERT_PORTS:
        if number := builder.section.get("insertPorts", {}).get(field):
            builder.flags.append(f"--{protocol}ListenAddr=:{number}")
            for name in names:
                builder.add_port(name, number, "UDP" if name.endswith("-udp") else "TCP")


def add_config_secret(builder: PodBuilder, folder: str, key: str) -> None:
    """`folder` is the one above the Secret's mount and the reloader's output."""
    secret = ConfigSecret(builder.name, key, f"{folder}/config_out")
    _reloader_of(builder).secret = secret
    builder.has_tls_secret = True
    builder.add_volume("config-out", empty_dir(), secret.folder if builder.scrapes else "")
    builder.add_volume("config", from_secret(builder.name), f"{folder}/config")
    if builder.scrapes:
        builder.flags.append(f"-promscrape.config={secret.path}")


def add_tls_assets(builder: PodBuilder) -> None:
    builder.has_tls_secret = True
    builder.add_volume("tls-assets", from_secret(f"tls-assets-{builder.name}"), builder.parent.scope.tls_folder)


def add_global_rules(builder: PodBuilder, relabel_flag: str, relabel_key: str, aggregation_key: str) -> None:
    section = builder.section
    if section.get("inlineRelabelConfig") or "relabelConfig" in section:
        builder.flags.append(f"{relabel_flag}={RELABELING_FOLDER}/{relabel_key}")
        add_rule_folder(builder, "relabelings-assets", RELABELING_FOLDER)
    aggregation = section.get("streamAggrConfig", {})
    add_aggregation(builder, "-streamAggr.", [aggregation], [aggregation_key])
    builder.flags += flag("-streamAggr.dropInputLabels", ",".join(aggregation.get("dropInputLabels", ())))


def add_aggregation(builder: PodBuilder, prefix: str, configs: Sequence[Manifest], keys: Sequence[str]) -> None:
    with_rules = [config if config.get("rules") or "configmap" in config else {} for config in configs]
    if any(with_rules):
        add_rule_folder(builder, "stream-aggr", AGGREGATION_FOLDER)
    paths = [f"{AGGREGATION_FOLDER}/{key}" if config else "" for config, key in zip(with_rules, keys)]
    builder.flags += positional(f"{prefix}config", paths)
    for name, filler in _AGGREGATION_FILLERS.items():
        builder.flags += positional(prefix + name, [config.get(name) for config in with_rules], filler)
    builder.flags += positional(f"{prefix}dedupInterval", [config.get("dedupInterval") for config in configs])


def add_rule_folder(builder: PodBuilder, name: str, folder: str) -> None:
    _reloader_of(builder)
    if not builder.volumes[name]:
        builder.add_volume(name, from_config_map(f"{name}-{builder.name}"), folder)


def complete(builder: PodBuilder, configuration: Configuration) -> None:
    reloader = builder.reloader
    if reloader is None or reloader.secret is None:
        return
    if not builder.scrapes:
        # The reloader needs the key, although the program reads only the passwords beside it.
        configuration.documents.insert(0, Document("Secret", builder.name, reloader.secret.key, None, "", True))
    parts = [document.name for document in configuration.documents if document.key == "jobs.yaml"]
    if parts:
        builder.add_volume("sc-files-out", empty_dir(), _OVERFLOW_FOLDER)
        reloader.output = mount("sc-files-out", _OVERFLOW_FOLDER, read_only=False)
    for number, secret in enumerate(parts, 1):
        name = f"sc-raw-{number}"
        builder.add_volume(name, from_secret(secret), group="sc-raw")
        reloader.unpacked.append(Unpacked(mount(name, f"/etc/vm/{name}"), f"{_OVERFLOW_FOLDER}/{name}"))


def _reloader_of(builder: PodBuilder) -> Reloader:
    builder.reloader = builder.reloader or Reloader(watched=("stream-aggr", "relabelings-assets", "configMaps"))
    return builder.reloader
