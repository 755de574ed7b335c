"""Which live collectors and ScaledObjects a task may change or delete."""

from __future__ import annotations

from ..._base.data import Manifest, annotations_of, controller_of, labels_of
from ..._base.fields.managed_fields import appliers_of_label
from ..._base.reasons import Reason
from ..._engine import ObjectPolicy, SkipReason
from ..kserve.reading import SERVICES

FIELD_MANAGER = "steadystate-otel-collector"
SOURCE_LABEL = "steadystate.k8s/source"
DISCOVERY = "discovery"
WORKLOADS = "workloads"
# On a collector, these name what its entry keeps besides, so that it is taken back when the entry stops asking for it.
DEPLOYMENT_RECORD = "steadystate.k8s/deployment"
SCALED_OBJECT_RECORD = "steadystate.k8s/scaled-object"
COLLECTOR_ANNOTATION = "steadystate.k8s/collector"  # on a ScaledObject


def is_made_by_kserve(live: Manifest) -> bool:
    owner = controller_of(live) or {}
    return SOURCE_LABEL not in labels_of(live) and owner.get("kind") == SERVICES[1]


class LabelledAsOurs(ObjectPolicy):
    """A workloads task may take a collector over from discovery, but not the reverse, or the two would take turns."""

    def __init__(self, source: str) -> None:
        self._may_touch = (DISCOVERY, source)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        source = labels_of(live).get(SOURCE_LABEL)
        if source in self._may_touch:
            return None
        if is_made_by_kserve(live):
            return SkipReason(Reason.NOT_OURS, "KServe keeps this collector.", warn=False)
        if source == WORKLOADS:
            return SkipReason(
                Reason.NOT_OURS, "A task with workloads keeps this collector, so discovery leaves it.", warn=False
            )
        return SkipReason(
            Reason.NOT_OURS, f"It lacks the label {SOURCE_LABEL}, so it is someone else's, and was left as it is."
        )


class MadeByDiscovery(LabelledAsOurs):
    """For a collector that no service names. A person's copy has the label too, but not from our field manager."""

    def __init__(self) -> None:
        super().__init__(DISCOVERY)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if reason := super().skip_reason(live):
            return reason
        if FIELD_MANAGER not in appliers_of_label(live, SOURCE_LABEL):
            return SkipReason(
                Reason.NOT_OURS, f"It has the label {SOURCE_LABEL}, but someone else made it.", warn=False
            )
        return None


class ScaledForCollector(ObjectPolicy):
    """A ScaledObject is ours if we made it, for the entry with this collector."""

    def __init__(self, collector: str) -> None:
        self._collector = collector

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if FIELD_MANAGER not in appliers_of_label(live, SOURCE_LABEL):
            return SkipReason(Reason.NOT_OURS, "Someone else made it, so it was left as it is.")
        if annotations_of(live).get(COLLECTOR_ANNOTATION) != self._collector:
            return SkipReason(Reason.NOT_OURS, "It belongs to another entry of workloads, so it was left as it is.")
        return None
