"""Converts one Prometheus operator object to a VictoriaMetrics one, and lists the fields that were dropped."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._base.data import Manifest, controller_reference, with_annotations, with_metadata
from ..._base.errors import InputError
from ..._base.field_tables import TEXT_MAP, Converter, FieldScope, typed
from ..._base.options import checked_options, specs_of
from ..._base.quick_dataclass import dataclass
from ..._options import OPTIONS
from .alertmanager_tables import ALERTMANAGER_CONFIG
from .discovery_tables import SCRAPE_CONFIG
from .emptiness import essence
from .interpreter import Place
from .monitoring_tables import POD_MONITOR, PROBE, PROMETHEUS_RULE, SERVICE_MONITOR

SOURCE_GROUP = "monitoring.coreos.com"
TARGET_VERSION = "operator.victoriametrics.com/v1beta1"
OWN_PREFIX = "steadystate.k8s/"
# These labels and annotations describe how the source is managed. Copied to the target, they could get it pruned.
_BOOKKEEPING = ("kubectl.kubernetes.io/last-applied-configuration", "applyset.kubernetes.io/", OWN_PREFIX)
_ARGO_CD = {"argocd.argoproj.io/compare-options": "IgnoreExtraneous", "argocd.argoproj.io/sync-options": "Prune=false"}
_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec", "status")


class Kind(NamedTuple):
    api_version: str
    target: str
    convert_spec: Converter


KINDS = {
    "ServiceMonitor": Kind(f"{SOURCE_GROUP}/v1", "VMServiceScrape", SERVICE_MONITOR),
    "PodMonitor": Kind(f"{SOURCE_GROUP}/v1", "VMPodScrape", POD_MONITOR),
    "PrometheusRule": Kind(f"{SOURCE_GROUP}/v1", "VMRule", PROMETHEUS_RULE),
    "Probe": Kind(f"{SOURCE_GROUP}/v1", "VMProbe", PROBE),
    "ScrapeConfig": Kind(f"{SOURCE_GROUP}/v1alpha1", "VMScrapeConfig", SCRAPE_CONFIG),
    "AlertmanagerConfig": Kind(f"{SOURCE_GROUP}/v1alpha1", "VMAlertmanagerConfig", ALERTMANAGER_CONFIG),
}


@dataclass(frozen=True)
class Settings:
    drop_label_prefixes: tuple[str, ...]
    drop_annotation_prefixes: tuple[str, ...]
    argocd_ignore: bool
    owner_references: bool

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        specs = specs_of(cls, OPTIONS["victoriametrics_convert"])
        values = checked_options(specs, options, converts=("bool", "list"))
        return cls(
            # An empty prefix would drop everything.
            tuple(filter(None, values["drop_label_prefixes"])),
            tuple(filter(None, values["drop_annotation_prefixes"])),
            values["argocd_ignore"],
            values["owner_references"],
        )


class Conversion(NamedTuple):
    source: Manifest
    target: Manifest
    dropped: list[str]

    @property
    def warning(self) -> str:
        return f"Not carried to the {self.target['kind']}: {', '.join(self.dropped)}."

    @property
    def loss(self) -> Manifest:
        """The row of a result's `dropped`."""
        metadata = self.target["metadata"]
        identity = {"kind": self.source["kind"], "namespace": metadata.get("namespace"), "name": metadata["name"]}
        return {**identity, "paths": self.dropped}


def convert(source: Manifest, settings: Settings) -> Conversion:
    """The result shares nothing with the source."""
    kind = KINDS.get(str(source.get("kind")))
    if kind is None:
        raise InputError(f"only these kinds can be converted: {', '.join(KINDS)}.")
    if source.get("apiVersion") != kind.api_version:
        raise InputError(f"apiVersion must be {kind.api_version}; no other version can be converted.")
    metadata = _metadata(source, settings)
    place = Place("spec", metadata.get("namespace", ""))
    place.dropped += [key for key, value in source.items() if key not in _TOP_LEVEL and value is not None]
    spec = kind.convert_spec({} if source.get("spec") is None else source["spec"], place)
    target = {
        "apiVersion": TARGET_VERSION,
        "kind": kind.target,
        "metadata": metadata,
        "spec": essence(spec),
    }
    if settings.argocd_ignore:
        target = with_annotations(target, _ARGO_CD)
    if settings.owner_references:
        if not source["metadata"].get("uid"):
            raise InputError("owner_references needs metadata.uid, which only an object read from a cluster has.")
        target = with_metadata(target, ownerReferences=[controller_reference(source)])
    return Conversion(source, target, place.dropped)


def _metadata(source: Manifest, settings: Settings) -> Manifest:
    given = typed(dict)(source.get("metadata") or {}, FieldScope("metadata"))
    if given.get("name") in (None, ""):
        raise InputError("metadata.name is missing.")
    identity = {key: given[key] for key in ("name", "namespace") if given.get(key) not in (None, "")}
    metadata: Manifest = TEXT_MAP(identity, FieldScope("metadata"))
    for field, prefixes in (
        ("labels", settings.drop_label_prefixes),
        ("annotations", settings.drop_annotation_prefixes),
    ):
        entries = TEXT_MAP(given.get(field) or {}, FieldScope("metadata", field))
        if kept := {key: value for key, value in entries.items() if not key.startswith(_BOOKKEEPING + prefixes)}:
            metadata[field] = kept
    return metadata
