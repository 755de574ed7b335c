"""What a workload waits for, and which of its pods to replace next. All of it follows from the live objects."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ...._base.data import Manifest, controller_of, describe, dig, is_terminating, labels_of, uid_of
from ...._engine import condition_of, has_condition, has_newest_revision, ordinal_of, pending, trouble_of
from .ownership import controller_uid


class Unready(NamedTuple):
    why: str
    is_failure: bool = False
    ends_unseen: bool = False  # The wait may end with no change to a workload or a pod.
    suspect: Manifest | None = None  # the workload or the pod whose events may tell more


def is_observed(live: Manifest) -> bool:
    return bool(dig(live, "status", "observedGeneration", default=0) >= live["metadata"].get("generation", 1))


def is_replaced_by_us(workload: Manifest) -> bool:
    """Under OnDelete, Kubernetes replaces no pod."""
    return (workload["kind"], dig(workload, "spec", "updateStrategy", "type")) == ("StatefulSet", "OnDelete")


def shortfall(live: Manifest) -> Unready | None:
    """Judge a workload by its own status."""
    if not is_observed(live):
        return Unready(f"{describe(live)} is not ready: its controller has not seen the latest change")
    state = pending(_as_if_rolling(live))
    return Unready(f"{describe(live)} is not ready: {state.why}", state.is_final) if state else None


def _as_if_rolling(live: Manifest) -> Manifest:
    """The engine waits for no workload that is paused or under OnDelete, but the next stage must."""
    spec = {key: value for key, value in live["spec"].items() if key not in ("paused", "updateStrategy")}
    status = live["status"]
    if is_replaced_by_us(live):  # The revision is recorded only once the workload is ready.
        status = {**status, "currentRevision": status.get("updateRevision")}
    return {**live, "spec": spec, "status": status}


def cannot_create_pods(live: Manifest) -> bool:
    return has_condition(live, "ReplicaFailure", "True")


def is_short_of_pods(live: Manifest) -> bool:
    """Whether pods are missing for a reason that the status does not give. A Deployment's does."""
    if live["kind"] == "DaemonSet":
        return bool(live["status"].get("currentNumberScheduled", 0) < live["status"].get("desiredNumberScheduled", 0))
    return bool(live["kind"] == "StatefulSet" and live["status"].get("replicas", 0) < replicas_of(live))


def trouble_among(live: Manifest, pods: Sequence[Manifest]) -> Unready | None:
    """Name the first pod that is not ready. One that cannot run is a failure, unless it is about to be replaced."""
    unready = [pod for pod in pods if not is_ready(pod) and not is_terminating(pod)]
    for pod in unready:
        if _is_current(pod, live) and (trouble := trouble_of(pod)) and trouble.cannot_run:
            return Unready(f"{describe(pod)} is not ready: {trouble.why}", is_failure=True)
    first = min(unready, key=lambda pod: not _is_current(pod, live), default=None)
    if first and (state := pending(first)):
        return Unready(f"{describe(first)} is not ready: {state.why}", suspect=first)
    return None


def pods_of(live: Manifest, pods: Iterable[Manifest]) -> list[Manifest]:
    """Return a StatefulSet's by rising ordinal, and the others' by name."""
    if live["kind"] == "StatefulSet":
        own = (pod for pod in pods if controller_uid(pod) == uid_of(live))
        return sorted((pod for pod in own if 0 <= ordinal_of(pod) < replicas_of(live)), key=ordinal_of)
    selector = live["spec"]["selector"]["matchLabels"].items()
    # A pod that has ended, such as one that its node evicted, stays beside the one that took its place.
    running = (pod for pod in pods if dig(pod, "status", "phase") not in ("Failed", "Succeeded"))
    return sorted((pod for pod in running if selector <= labels_of(pod).items()), key=describe)


def outdated_among(live: Manifest, pods: Sequence[Manifest]) -> list[Manifest]:
    return [pod for pod in pods if not _is_current(pod, live)]


def next_to_replace(live: Manifest, pods: Sequence[Manifest], allowed: int | str, now: datetime) -> list[Manifest]:
    """Return the pods of a StatefulSet that may go now."""
    missing = replicas_of(live) - len(pods)
    outdated = [pod for pod in outdated_among(live, pods) if not is_terminating(pod)]
    broken = [pod for pod in outdated if not is_ready(pod)]
    if missing:
        # Under OrderedReady a missing pod is created only once the broken one before it is mended.
        return broken if live["spec"].get("podManagementPolicy") == "OrderedReady" else []
    serving = sorted((pod for pod in outdated if is_ready(pod)), key=lambda pod: is_available(pod, live, now))
    # An outdated pod that has not been ready for long goes first. It still serves, so it uses up the allowance.
    down = sum(not is_available(pod, live, now) and pod not in serving for pod in pods)
    return broken + serving[: max(allowance(allowed, replicas_of(live)) - down, 0)]


def allowance(allowed: int | str, replicas: int) -> int:
    text = str(allowed)
    return max(int(text[:-1]) * replicas // 100 if text.endswith("%") else int(text), 1)


def is_available(pod: Manifest, workload: Manifest, now: datetime) -> bool:
    if not is_ready(pod) or is_terminating(pod):
        return False
    since = condition_of(pod, "Ready").get("lastTransitionTime")
    least = timedelta(seconds=workload["spec"].get("minReadySeconds", 0))
    return not least or not since or now - datetime.fromisoformat(since.replace("Z", "+00:00")) >= least


def replicas_of(workload: Manifest) -> int:
    return int(dig(workload, "spec", "replicas", default=1))


def orphans_of(stateful_set: str, pods: Iterable[Manifest]) -> list[Manifest]:
    pattern = re.compile(re.escape(stateful_set) + r"-\d+")
    return [
        pod
        for pod in pods
        if pattern.fullmatch(pod["metadata"]["name"]) and not controller_of(pod) and not is_terminating(pod)
    ]


def replicas_among(pods: Iterable[Manifest]) -> int:
    return 1 + max(map(ordinal_of, pods), default=-1)


def _is_current(pod: Manifest, workload: Manifest) -> bool:
    if workload["kind"] != "StatefulSet":
        return has_newest_revision(pod, workload)
    spec = workload["spec"]
    pvcs = {dig(volume, "persistentVolumeClaim", "claimName") for volume in pod["spec"].get("volumes", [])} - {None}
    wanted = {f"{each['metadata']['name']}-{pod['metadata']['name']}" for each in spec.get("volumeClaimTemplates", [])}
    # The revision covers the template's own volumes, and an admission webhook may add others.
    from_templates = {name for name in pvcs if name.endswith(f"-{pod['metadata']['name']}")} - {
        dig(volume, "persistentVolumeClaim", "claimName") for volume in spec["template"]["spec"].get("volumes", [])
    }
    return (
        has_newest_revision(pod, workload)
        and pod["spec"].get("subdomain", "") == spec.get("serviceName", "")
        and from_templates == wanted
    )


def is_ready(pod: Manifest) -> bool:
    return dig(pod, "status", "phase") == "Running" and condition_of(pod, "Ready").get("status") == "True"
