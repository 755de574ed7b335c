"""Which live collectors a task may change or delete."""

from __future__ import annotations

from ..._base.data import Manifest, labels_of
from ..._base.fields.managed_fields import appliers_of_label
from ..._base.reasons import Reason
from ..._engine import ObjectPolicy, SkipReason

FIELD_MANAGER = "steadystate-otel-collector"
SOURCE_LABEL = "steadystate.k8s/source"
DISCOVERY = "discovery"
WORKLOADS = "workloads"


class LabelledAsOurs(ObjectPolicy):
    """A workloads task may take a collector over from discovery, but not the reverse, or the two would take turns."""

    def __init__(self, source: str) -> None:
        self._may_touch = (DISCOVERY, source)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        source = labels_of(live).get(SOURCE_LABEL)
        if source in self._may_touch:
            return None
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
