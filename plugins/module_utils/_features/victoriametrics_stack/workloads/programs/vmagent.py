"""A VMAgent's queue and its remote writes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....._base.data import Manifest, dig
from ....._base.quantity import value_of
from ...scrape.generator import scrapes
from ..connections import connection_values, positional_flags
from ..flags import flag, flags_of, list_item, positional, text_of
from ..pod_builder import PodBuilder, field_variable
from ..storage import add_replaceable_mount, add_stateful_storage
from ..volumes import add_openshift_ca
from . import scraping

_PREFIX = "-remoteWrite."
_FOLDER = "/etc/vmagent"
_DISK_USAGE = 2**30
_SECRET_PATHS = (
    ("basicAuth", "password"),
    ("bearerTokenSecret",),
    ("oauth2", "client_secret"),
    ("tlsConfig", "ca", "secret"),
    ("tlsConfig", "cert", "secret"),
    ("tlsConfig", "keySecret"),
)


def describe(builder: PodBuilder) -> None:
    spec = builder.section
    writes = spec["remoteWrite"]
    builder.scrapes = scrapes(builder.parent.kube_object, spec)
    _add_queue(builder)
    _add_connections(builder, writes)
    _add_settings(builder, writes, spec.get("remoteWriteSettings", {}))
    if builder.scrapes or any(dig(write, *path, "name") for write in writes for path in _SECRET_PATHS):
        scraping.add_config_secret(builder, _FOLDER, "vmagent.yaml.gz")
    if builder.scrapes or builder.parent.scope.files:
        scraping.add_tls_assets(builder)
    scraping.add_insert_ports(builder)
    scraping.add_global_rules(builder, f"{_PREFIX}relabelConfig", "global_relabeling.yaml", "global_aggregation.yaml")
    _add_rules_of_urls(builder, writes)
    add_openshift_ca(builder)
    if builder.is_daemon_set:
        builder.last_env.append(field_variable("KUBE_NODE_NAME", "spec.nodeName"))


def status_of(builder: PodBuilder) -> Manifest:
    """Return what the VMAgent's scale subresource reads."""
    selector = ",".join(f"{key}={value}" for key, value in sorted(builder.selector.items()))
    return {
        "shards": builder.shard_count or 1,
        "replicas": builder.section.get("replicaCount", 0),
        "selector": selector,
    }


def _add_queue(builder: PodBuilder) -> None:
    if builder.kind == "StatefulSet":
        path = "/vmagent_pq/vmagent-remotewrite-data"
        add_stateful_storage(builder, builder.section.get("statefulStorage"), "stateful-queue")
    else:
        path = "/tmp/vmagent-remotewrite-data"
        add_stateful_storage(builder, None)
    add_replaceable_mount(builder, path)
    builder.flags += flag(f"{_PREFIX}tmpDataPath", dig(builder.section, "remoteWriteSettings", "tmpDataPath") or path)


def _add_connections(builder: PodBuilder, writes: Sequence[Manifest]) -> None:
    connections = []
    for index, write in enumerate(writes):
        with builder.parent.scope.at("remoteWrite", index):
            connections.append(connection_values(builder.parent, write, f"{_FOLDER}/config"))
    builder.flags += positional_flags(_PREFIX, connections, in_quotes=("basicAuth.username", "bearerTokenFile"))
    aws = [f"aws.{name}" for name in ("ec2Endpoint", "region", "roleARN", "service", "stsEndpoint", "useSigv4")]
    for name in ("sendTimeout", "proxyURL", "forceVMProto", *aws):
        filler = "false" if name in ("forceVMProto", "aws.useSigv4") else ""
        builder.flags += positional(_PREFIX + name, [dig(write, *name.split(".")) for write in writes], filler)


def _add_settings(builder: PodBuilder, writes: Sequence[Manifest], settings: Manifest) -> None:
    builder.flags += flags_of(settings, "flushInterval maxBlockSize showURL", _PREFIX)
    labels = sorted(settings.get("label", {}).items())
    items = [list_item(f"{key}={value}", len(labels) == 1) for key, value in labels]
    builder.flags += flag(f"{_PREFIX}label", ",".join(items))
    if settings.get("useMultiTenantMode"):
        builder.flags.append("-enableMultitenantHandlers=true")
    if any("queues" in write for write in writes):
        filler = text_of(settings.get("queues"))
        builder.flags += positional(f"{_PREFIX}queues", [write.get("queues") for write in writes], filler)
    else:
        builder.flags += flags_of(settings, "queues", _PREFIX)
    usual = text_of(settings.get("maxDiskUsagePerURL")) or str(
        share_of_pvc(builder.data_template, len(writes)) or _DISK_USAGE
    )
    own = [text_of(write.get("maxDiskUsage")) for write in writes]
    builder.flags += positional(
        f"{_PREFIX}maxDiskUsagePerURL", [each or usual for each in own] if any(own) else [usual]
    )


def share_of_pvc(claim: Manifest | None, urls: int) -> int:
    """The operator does not divide a size such as 1.5Gi, and doing so would restart the pods."""
    size = dig(claim, "spec", "resources", "requests", "storage")
    if size is None or not urls or re.search(r"\.[0-9]+[KMGTPE]i", size.written):
        return 0
    return int(value_of(size) or 0) // urls


def _add_rules_of_urls(builder: PodBuilder, writes: Sequence[Manifest]) -> None:
    paths = [
        f"{scraping.RELABELING_FOLDER}/url_relabeling-{index}.yaml"
        if write.get("inlineUrlRelabelConfig") or "urlRelabelConfig" in write
        else ""
        for index, write in enumerate(writes)
    ]
    if any(paths):
        scraping.add_rule_folder(builder, "relabelings-assets", scraping.RELABELING_FOLDER)
    builder.flags += positional(f"{_PREFIX}urlRelabelConfig", paths)
    configs = [write.get("streamAggrConfig", {}) for write in writes]
    keys = [f"RWS_{index}-CM-STREAM-AGGR-CONF" for index in range(len(writes))]
    scraping.add_aggregation(builder, f"{_PREFIX}streamAggr.", configs, keys)
    labels = ["^^".join(config.get("dropInputLabels", ())) for config in configs]
    builder.flags += positional(f"{_PREFIX}streamAggr.dropInputLabels", labels)
