"""Finds out from events and pods why an object is not ready or not gone.

These reads only improve a message, so one that RBAC forbids is skipped.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, dig, uid_of
from ..._cluster.client import Cluster
from ..._cluster.discovery import EVENTS, PODS, STORAGE_CLASSES
from ..._cluster.errors import ApiError
from .readiness import conditions_of, pending

_DELETION_CONDITIONS = {
    "NamespaceDeletionDiscoveryFailure",
    "NamespaceDeletionGroupVersionParsingFailure",
    "NamespaceDeletionContentFailure",
    "NamespaceContentRemaining",
    "NamespaceFinalizersRemaining",
    "Terminating",
}


def why_it_lingers(live: Manifest) -> str:
    """Return why a terminating object still exists."""
    reasons = [
        str(condition.get("message") or condition["type"]).rstrip(".")
        for condition in conditions_of(live)
        if condition["type"] in _DELETION_CONDITIONS and condition.get("status") == "True"
    ]
    if finalizers := live["metadata"].get("finalizers"):
        reasons.insert(0, f"its finalizers are: {', '.join(finalizers)}")
    if not reasons and kinds.group_kind(live) == kinds.POD:
        return "its node has not confirmed that its containers have ended"
    return "; ".join(reasons) or "its controller has not finished deleting it"


class Causes:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._binding_modes: dict[str, str | None] = {}

    def why_unready(self, live: Manifest) -> str:
        """Return the object's latest warning event and its first unready pod, to be added to a sentence."""
        hints = [self.latest_warning(live)]
        if pod := self._first_unready_pod(live):
            state = pending(pod)
            hints += [f"pod {pod['metadata']['name']}: {state.why}" if state else "", self.latest_warning(pod)]
        return "".join(f"; {hint}" for hint in hints if hint)

    def waits_for_first_consumer(self, pvc: Manifest) -> bool:
        """Whether a pending PersistentVolumeClaim gets no volume until a pod uses it."""
        name = dig(pvc, "spec", "storageClassName")
        is_being_bound = dig(pvc, "spec", "volumeName") or "volume.kubernetes.io/selected-node" in annotations_of(pvc)
        if not name or is_being_bound or dig(pvc, "status", "phase") != "Pending":
            return False
        if name not in self._binding_modes:
            self._binding_modes[name] = None
            with suppress(ApiError):
                self._binding_modes[name] = dig(self._cluster.get(STORAGE_CLASSES, None, name), "volumeBindingMode")
        if mode := self._binding_modes[name]:
            return mode == "WaitForFirstConsumer"
        # A Role cannot grant reading a StorageClass, but the volume controller also says it in an event.
        return any(event.get("reason") == "WaitForFirstConsumer" for event in self._events(pvc))

    def latest_warning(self, live: Manifest) -> str:
        warnings = [event for event in self._events(live) if event.get("type") == "Warning"]
        latest = max(
            warnings, key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "", default=None
        )
        return f"{latest.get('reason')}: {latest.get('message', '').rstrip('.')}" if latest else ""

    def _events(self, live: Manifest) -> Sequence[Manifest]:
        # The events of a cluster-wide object are in the namespace default, which may be outside the task's.
        if namespace := live["metadata"].get("namespace"):
            with suppress(ApiError):
                return next(self._cluster.pages(EVENTS, namespace, "", f"involvedObject.uid={uid_of(live)}")).items
        return []

    def _first_unready_pod(self, workload: Manifest) -> Manifest | None:
        labels = dig(workload, "spec", "selector", "matchLabels")
        if labels and kinds.group_kind(workload) in kinds.POD_SPECS:
            selector = ",".join(f"{key}={value}" for key, value in labels.items())  # the server has validated both
            with suppress(ApiError):
                pods = next(self._cluster.pages(PODS, workload["metadata"]["namespace"], selector)).items
                return next(filter(pending, pods), None)
        return None
