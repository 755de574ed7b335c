"""Finds out from events and pods why an object is not ready or not gone.

These reads only improve a message, so one that RBAC forbids is skipped.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, dig, is_terminating, uid_of
from ..._cluster.client import Cluster
from ..._cluster.discovery import EVENTS, PODS, STORAGE_CLASSES
from ..._cluster.errors import ApiError
from .conditions import conditions_of
from .pods import has_newest_revision, ordinal_of, trouble_of
from .readiness import pending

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
        """Return what the object's events and pods tell, to be added to a sentence."""
        hints = [self.latest_warning(live), *self._about_pods(live)]
        return "".join(f"; {hint}" for hint in hints if hint)

    def _about_pods(self, workload: Manifest) -> list[str]:
        """The trouble of an earlier revision says nothing of this one, unless that pod holds the rollout up."""
        unready = [(pod, state) for pod in self._pods(workload) if not is_terminating(pod) and (state := pending(pod))]
        for pod, state in unready:
            if _holds_up(pod, workload):
                advice = (
                    "still has the old revision, and Kubernetes does not replace it until it is ready, so delete it"
                )
                return [f"pod {pod['metadata']['name']} {advice} ({state.why})"]
        current = [(pod, state) for pod, state in unready if has_newest_revision(pod, workload)]
        if not current:
            return []
        pod, state = min(current, key=lambda each: not _cannot_run(each[0]))
        return [f"pod {pod['metadata']['name']}: {state.why}", self.latest_warning(pod)]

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
        is_pod = kinds.group_kind(live) == kinds.POD
        if is_pod and _cannot_run(live):
            return ""  # The container's own state says more.
        # Events outlast what they tell of.
        past = ("FailedScheduling",) if is_pod and dig(live, "spec", "nodeName") else ()
        warnings = [
            event for event in self._events(live) if event.get("type") == "Warning" and event.get("reason") not in past
        ]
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

    def _pods(self, workload: Manifest) -> Sequence[Manifest]:
        labels = dig(workload, "spec", "selector", "matchLabels")
        if labels and kinds.group_kind(workload) in kinds.POD_SPECS:
            selector = ",".join(f"{key}={value}" for key, value in labels.items())  # the server has validated both
            with suppress(ApiError):
                return next(self._cluster.pages(PODS, workload["metadata"]["namespace"], selector)).items
        return []


def _cannot_run(pod: Manifest) -> bool:
    trouble = trouble_of(pod)
    return bool(trouble and trouble.cannot_run)


def _holds_up(unready_pod: Manifest, workload: Manifest) -> bool:
    """A StatefulSet's rolling update waits for every pod to be ready, even for one that the update would mend."""
    spec = workload["spec"]
    if workload["kind"] != "StatefulSet" or spec.get("podManagementPolicy") == "Parallel":
        return False
    is_seen = dig(workload, "status", "observedGeneration") == workload["metadata"].get("generation")
    partition = dig(spec, "updateStrategy", "rollingUpdate", "partition", default=0)
    is_due = ordinal_of(unready_pod) - dig(spec, "ordinals", "start", default=0) >= partition
    return is_seen and is_due and not has_newest_revision(unready_pod, workload)
