"""The databases that are one program: VMSingle and VLSingle."""

from __future__ import annotations

from collections.abc import Sequence

from ....._base.data import Manifest, dig
from ...parents.volumes import volume_name
from ...scrape.generator import scrapes
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of, joined, positional
from ..pod_builder import PodBuilder, Port, from_secret
from ..storage import add_single_storage
from ..volumes import add_openshift_ca, is_mountable
from .scraping import add_config_secret, add_global_rules, add_insert_ports, add_tls_assets

_USUAL_PORT = 8428  # of VictoriaMetrics outside Kubernetes


def describe_vmsingle(builder: PodBuilder) -> None:
    spec = builder.section
    _add_storage(builder, "/victoria-metrics-data")
    if builder.port != _USUAL_PORT:
        builder.service_ports.append(Port("http-alias", _USUAL_PORT, target=builder.port))
    add_insert_ports(builder)
    builder.scrapes = scrapes(builder.parent.kube_object, spec)
    if builder.scrapes:
        add_config_secret(builder, "/etc/vm", "scrape.yaml.gz")
        add_tls_assets(builder)
    add_global_rules(builder, "-relabelConfig", "relabeling.yaml", "config.yaml")
    # The operator writes this flag twice, and leaving one out would restart the database.
    builder.flags += flag("--streamAggr.dedupInterval", dig(spec, "streamAggrConfig", "dedupInterval"))
    builder.flags += downsampling_flags(spec) + retention_filter_flags(spec)
    add_openshift_ca(builder)


def describe_vlsingle(builder: PodBuilder) -> None:
    spec = builder.section
    _add_storage(builder, "/victoria-logs-data")
    builder.flags += flags_of(spec, "retentionMaxDiskSpaceUsageBytes>retention.maxDiskSpaceUsageBytes futureRetention")
    builder.flags += [f"-{name}" for name in ("logNewStreams", "logIngestedRows") if spec.get(name)]
    for protocol in ("tcp", "udp"):
        _add_listeners(builder, protocol, dig(spec, "syslogSpec", f"{protocol}Listeners", default=[]))
    configs = [each.get("tlsConfig") for each in dig(spec, "syslogSpec", "tcpListeners", default=[])]
    files = [
        [_tls_file(builder, tls or {}, item, index) for item in ("cert", "key")] for index, tls in enumerate(configs)
    ]
    builder.flags += positional("-syslog.tls", [None if tls is None else True for tls in configs])
    builder.flags += positional("-syslog.tlsCertFile", [cert for cert, key in files])
    builder.flags += positional("-syslog.tlsKeyFile", [key for cert, key in files])


def _add_storage(builder: PodBuilder, usual_path: str) -> None:
    path = builder.section.get("storageDataPath") or usual_path
    add_single_storage(builder, path)
    builder.flags += [f"-storageDataPath={path}", *flags_of(builder.section, "retentionPeriod")]


def _add_listeners(builder: PodBuilder, protocol: str, listeners: Sequence[Manifest]) -> None:
    for index, listener in enumerate(listeners):
        if not 0 < listener["listenPort"] < 65536:
            builder.refuse("must be from 1 to 65535.", "syslogSpec", f"{protocol}Listeners", index, "listenPort")
        builder.add_port(f"syslog-{protocol}-{index}", listener["listenPort"], protocol.upper())
    builder.flags += positional(f"-syslog.listenAddr.{protocol}", [f":{each['listenPort']}" for each in listeners])
    for name in ("tenantID", "compressMethod"):
        builder.flags += positional(f"-syslog.{name}.{protocol}", [each.get(name) for each in listeners])
    for name in ("streamFields", "ignoreFields", "decolorizeFields"):
        texts = [each.get(name, "").replace("'", "\\'") for each in listeners]
        builder.flags += joined(f"-syslog.{name}.{protocol}", [f"'{text}'" for text in texts], "''")


def _tls_file(builder: PodBuilder, tls: Manifest, item: str, index: int) -> str | None:
    reference = tls.get(f"{item}Secret")
    if tls.get(f"{item}File") or reference is None:
        return tls.get(f"{item}File")
    if not is_mountable(builder, reference, "syslogSpec", "tcpListeners", index, "tlsConfig", f"{item}Secret"):
        return None
    folder = f"/etc/vm/tls-server-secrets/{reference['name']}"
    if not any(each["mountPath"] == folder for each in builder.mounts["syslog"]):
        name = volume_name(f"secret-tls-{reference['name']}")
        builder.add_volume(name, from_secret(reference["name"]), folder, read_only=False, group="syslog")
    return f"{folder}/{reference['key']}"
