"""The databases that are one program: VMSingle and VLSingle."""

from __future__ import annotations

from collections.abc import Sequence

from ....._base.data import Manifest, dig
from ...parents.volumes import volume_name
from ...scrape.generator import scrapes
from ..draft import Draft, Port, from_secret
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of, joined, positional
from ..storage import add_single_storage
from ..volumes import add_openshift_ca, is_mountable
from .scraping import add_config_secret, add_global_rules, add_insert_ports, add_tls_assets

_USUAL_PORT = 8428  # of VictoriaMetrics outside Kubernetes


def describe_vmsingle(draft: Draft) -> None:
    spec = draft.section
    _add_storage(draft, "/victoria-metrics-data")
    if draft.port != _USUAL_PORT:
        draft.service_ports.append(Port("http-alias", _USUAL_PORT, target=draft.port))
    add_insert_ports(draft)
    draft.scrapes = scrapes(draft.parent.resource, spec)
    if draft.scrapes:
        add_config_secret(draft, "/etc/vm", "scrape.yaml.gz")
        add_tls_assets(draft)
    add_global_rules(draft, "-relabelConfig", "relabeling.yaml", "config.yaml")
    # The operator writes this flag twice, and leaving one out would restart the database.
    draft.flags += flag("--streamAggr.dedupInterval", dig(spec, "streamAggrConfig", "dedupInterval"))
    draft.flags += downsampling_flags(spec) + retention_filter_flags(spec)
    add_openshift_ca(draft)


def describe_vlsingle(draft: Draft) -> None:
    spec = draft.section
    _add_storage(draft, "/victoria-logs-data")
    draft.flags += flags_of(spec, "retentionMaxDiskSpaceUsageBytes>retention.maxDiskSpaceUsageBytes futureRetention")
    draft.flags += [f"-{name}" for name in ("logNewStreams", "logIngestedRows") if spec.get(name)]
    for protocol in ("tcp", "udp"):
        _add_listeners(draft, protocol, dig(spec, "syslogSpec", f"{protocol}Listeners", default=[]))
    configs = [each.get("tlsConfig") for each in dig(spec, "syslogSpec", "tcpListeners", default=[])]
    files = [
        [_tls_file(draft, tls or {}, item, index) for item in ("cert", "key")] for index, tls in enumerate(configs)
    ]
    draft.flags += positional("-syslog.tls", [None if tls is None else True for tls in configs])
    draft.flags += positional("-syslog.tlsCertFile", [cert for cert, key in files])
    draft.flags += positional("-syslog.tlsKeyFile", [key for cert, key in files])


def _add_storage(draft: Draft, usual_path: str) -> None:
    path = draft.section.get("storageDataPath") or usual_path
    add_single_storage(draft, path)
    draft.flags += [f"-storageDataPath={path}", *flags_of(draft.section, "retentionPeriod")]


def _add_listeners(draft: Draft, protocol: str, listeners: Sequence[Manifest]) -> None:
    for index, listener in enumerate(listeners):
        if not 0 < listener["listenPort"] < 65536:
            draft.refuse("must be from 1 to 65535.", "syslogSpec", f"{protocol}Listeners", index, "listenPort")
        draft.add_port(f"syslog-{protocol}-{index}", listener["listenPort"], protocol.upper())
    draft.flags += positional(f"-syslog.listenAddr.{protocol}", [f":{each['listenPort']}" for each in listeners])
    for name in ("tenantID", "compressMethod"):
        draft.flags += positional(f"-syslog.{name}.{protocol}", [each.get(name) for each in listeners])
    for name in ("streamFields", "ignoreFields", "decolorizeFields"):
        texts = [each.get(name, "").replace("'", "\\'") for each in listeners]
        draft.flags += joined(f"-syslog.{name}.{protocol}", [f"'{text}'" for text in texts], "''")


def _tls_file(draft: Draft, tls: Manifest, item: str, index: int) -> str | None:
    reference = tls.get(f"{item}Secret")
    if tls.get(f"{item}File") or reference is None:
        return tls.get(f"{item}File")
    if not is_mountable(draft, reference, "syslogSpec", "tcpListeners", index, "tlsConfig", f"{item}Secret"):
        return None
    folder = f"/etc/vm/tls-server-secrets/{reference['name']}"
    if not any(each["mountPath"] == folder for each in draft.mounts["syslog"]):
        name = volume_name(f"secret-tls-{reference['name']}")
        draft.add_volume(name, from_secret(reference["name"]), folder, read_only=False, group="syslog")
    return f"{folder}/{reference['key']}"
