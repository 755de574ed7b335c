"""A VMAgent's queue and its remote writes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....._base.data import Manifest, dig
from ....._base.quantity import value_of
from ...scrape.generator import scrapes
from ..connections import connection_values, positional_flags
from ..draft import Draft, field_variable
from ..flags import flag, flags_of, list_item, positional, text_of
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


def describe(draft: Draft) -> None:
    spec = draft.section
    writes = spec["remoteWrite"]
    draft.scrapes = scrapes(draft.parent.resource, spec)
    _add_queue(draft)
    _add_connections(draft, writes)
    _add_settings(draft, writes, spec.get("remoteWriteSettings", {}))
    if draft.scrapes or any(dig(write, *path, "name") for write in writes for path in _SECRET_PATHS):
        scraping.add_config_secret(draft, _FOLDER, "vmagent.yaml.gz")
    if draft.scrapes or draft.parent.scope.files:
        scraping.add_tls_assets(draft)
    scraping.add_insert_ports(draft)
    scraping.add_global_rules(draft, f"{_PREFIX}relabelConfig", "global_relabeling.yaml", "global_aggregation.yaml")
    _add_rules_of_urls(draft, writes)
    add_openshift_ca(draft)
    if draft.is_daemon_set:
        draft.last_env.append(field_variable("KUBE_NODE_NAME", "spec.nodeName"))


def status_of(draft: Draft) -> Manifest:
    """Return what the VMAgent's scale subresource reads."""
    selector = ",".join(f"{key}={value}" for key, value in sorted(draft.selector.items()))
    return {"shards": draft.shard_count or 1, "replicas": draft.section.get("replicaCount", 0), "selector": selector}


def _add_queue(draft: Draft) -> None:
    if draft.kind == "StatefulSet":
        path = "/vmagent_pq/vmagent-remotewrite-data"
        add_stateful_storage(draft, draft.section.get("statefulStorage"), "stateful-queue")
    else:
        path = "/tmp/vmagent-remotewrite-data"
        add_stateful_storage(draft, None)
    add_replaceable_mount(draft, path)
    draft.flags += flag(f"{_PREFIX}tmpDataPath", dig(draft.section, "remoteWriteSettings", "tmpDataPath") or path)


def _add_connections(draft: Draft, writes: Sequence[Manifest]) -> None:
    connections = []
    for index, write in enumerate(writes):
        with draft.parent.scope.at("remoteWrite", index):
            connections.append(connection_values(draft.parent, write, f"{_FOLDER}/config"))
    draft.flags += positional_flags(_PREFIX, connections, in_quotes=("basicAuth.username", "bearerTokenFile"))
    aws = [f"aws.{name}" for name in ("ec2Endpoint", "region", "roleARN", "service", "stsEndpoint", "useSigv4")]
    for name in ("sendTimeout", "proxyURL", "forceVMProto", *aws):
        filler = "false" if name in ("forceVMProto", "aws.useSigv4") else ""
        draft.flags += positional(_PREFIX + name, [dig(write, *name.split(".")) for write in writes], filler)


def _add_settings(draft: Draft, writes: Sequence[Manifest], settings: Manifest) -> None:
    draft.flags += flags_of(settings, "flushInterval maxBlockSize showURL", _PREFIX)
    labels = sorted(settings.get("label", {}).items())
    items = [list_item(f"{key}={value}", len(labels) == 1) for key, value in labels]
    draft.flags += flag(f"{_PREFIX}label", ",".join(items))
    if settings.get("useMultiTenantMode"):
        draft.flags.append("-enableMultitenantHandlers=true")
    if any("queues" in write for write in writes):
        filler = str(settings.get("queues", 0))
        draft.flags += positional(f"{_PREFIX}queues", [write.get("queues") for write in writes], filler)
    else:
        draft.flags += flags_of(settings, "queues", _PREFIX)
    usual = text_of(settings.get("maxDiskUsagePerURL")) or str(_share_of_claim(draft, len(writes)) or _DISK_USAGE)
    own = [text_of(write.get("maxDiskUsage")) for write in writes]
    draft.flags += positional(f"{_PREFIX}maxDiskUsagePerURL", [each or usual for each in own] if any(own) else [usual])


def _share_of_claim(draft: Draft, urls: int) -> int:
    """The operator does not divide a size such as 1.5Gi, and doing so would restart the pods."""
    size = dig(draft.data_template, "spec", "resources", "requests", "storage")
    if size is None or not urls or re.search(r"\.[0-9]+[KMGTPE]i", size.written):
        return 0
    return int(value_of(size) or 0) // urls


def _add_rules_of_urls(draft: Draft, writes: Sequence[Manifest]) -> None:
    paths = [
        f"{scraping.RELABELING_FOLDER}/url_relabeling-{index}.yaml"
        if write.get("inlineUrlRelabelConfig") or "urlRelabelConfig" in write
        else ""
        for index, write in enumerate(writes)
    ]
    if any(paths):
        scraping.add_rule_folder(draft, "relabelings-assets", scraping.RELABELING_FOLDER)
    draft.flags += positional(f"{_PREFIX}urlRelabelConfig", paths)
    configs = [write.get("streamAggrConfig", {}) for write in writes]
    keys = [f"RWS_{index}-CM-STREAM-AGGR-CONF" for index in range(len(writes))]
    scraping.add_aggregation(draft, f"{_PREFIX}streamAggr.", configs, keys)
    labels = ["^^".join(config.get("dropInputLabels", ())) for config in configs]
    draft.flags += positional(f"{_PREFIX}streamAggr.dropInputLabels", labels)
