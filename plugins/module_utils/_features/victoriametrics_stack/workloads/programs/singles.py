"""The databases that are one program: VMSingle, VLSingle, VTSingle and VLogs."""

from __future__ import annotations

from ....._base.data import dig
from ...scrape.generator import scrapes
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of
from ..pod_builder import PodBuilder, Port
from ..storage import add_single_storage
from ..volumes import add_openshift_ca
from .scraping import add_config_secret, add_global_rules, add_insert_ports, add_tls_assets
from .syslog import add_syslog

_USUAL_PORT = 8428  # of VictoriaMetrics outside Kubernetes
LOG_FOLDERS = {
    "vlsingle": "/victoria-logs-data",
    "vtsingle": "/victoria-traces-data",
    "vlogs": "/victoria-metrics-data",
}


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


def describe_log_single(builder: PodBuilder) -> None:
    _add_storage(builder, LOG_FOLDERS[builder.program])
    add_log_database_flags(builder)
    add_syslog(builder)
    if builder.section.get("removePvcAfterDelete"):
        builder.warn(f"is ignored, since the claim of a {builder.program} always stays.", "removePvcAfterDelete")


def add_log_database_flags(builder: PodBuilder) -> None:
    """VictoriaTraces stores spans as VictoriaLogs does logs, and has the same flags for it."""
    section = builder.section
    builder.flags += flags_of(
        section, "retentionMaxDiskSpaceUsageBytes>retention.maxDiskSpaceUsageBytes futureRetention"
    )
    builder.flags += [f"-{name}" for name in ("logNewStreams", "logIngestedRows") if section.get(name)]


def _add_storage(builder: PodBuilder, usual_path: str) -> None:
    path = builder.section.get("storageDataPath") or usual_path
    add_single_storage(builder, path)
    builder.flags += [f"-storageDataPath={path}", *flags_of(builder.section, "retentionPeriod")]
