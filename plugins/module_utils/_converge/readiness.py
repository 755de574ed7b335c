"""Whether an object has reached the state that its spec asks for, by the kstatus rules; a Job until it completes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._data import Manifest, dig, is_terminating
from . import kinds


class Pending(NamedTuple):
    """Why an object is not ready, and whether waiting is pointless."""

    why: str
    is_final: bool = False


def pending(live: Manifest) -> Pending | None:
    """Return None when the object is ready."""
    if is_terminating(live):
        return Pending("it is being deleted")
    generation, observed = live["metadata"].get("generation"), dig(live, "status", "observedGeneration")
    if generation is not None and observed is not None and str(observed) != str(generation):
        return Pending(f"its controller has seen generation {observed}, not {generation}")
    if _is(live, "Reconciling", "True"):
        return Pending(_explain(live, "Reconciling"))
    if _is(live, "Stalled", "True"):
        return Pending(_explain(live, "Stalled"), is_final=True)
    return _RULES.get(kinds.group_kind(live), _by_ready_condition)(live)


def _condition(live: Manifest, name: str) -> Manifest:
    conditions = dig(live, "status", "conditions")
    return (
        next((entry for entry in conditions if dig(entry, "type") == name), {}) if isinstance(conditions, list) else {}
    )


def _is(live: Manifest, name: str, status: str) -> bool:
    return bool(_condition(live, name).get("status") == status)


def _explain(live: Manifest, name: str) -> str:
    condition = _condition(live, name)
    detail = ": ".join(str(condition[key]) for key in ("reason", "message") if condition.get(key))
    return f"{name} is {condition.get('status', 'not reported')}" + (f" ({detail})" if detail else "")


def _short_of(live: Manifest, wanted: int, *counts: str) -> Pending | None:
    for count in counts:
        if (actual := dig(live, "status", count, default=0)) < wanted:
            return Pending(f"{count} is {actual} of {wanted}")
    return None


def _surplus(live: Manifest, wanted: int) -> Pending | None:
    extra = dig(live, "status", "replicas", default=0) - wanted
    return Pending(f"{extra} old pods have yet to end") if extra > 0 else None


def _unseen(live: Manifest) -> Pending | None:
    return Pending("its controller has not seen it yet") if dig(live, "status", "observedGeneration") is None else None


def _by_ready_condition(live: Manifest) -> Pending | None:
    return Pending(_explain(live, "Ready")) if _condition(live, "Ready") and not _is(live, "Ready", "True") else None


def _deployment(live: Manifest) -> Pending | None:
    progress = _condition(live, "Progressing")
    if progress.get("reason") == "ProgressDeadlineExceeded":
        return Pending(_explain(live, "Progressing"), is_final=True)
    wanted = dig(live, "spec", "replicas", default=1)
    counts = _short_of(live, wanted, "replicas", "updatedReplicas", "availableReplicas", "readyReplicas") or _surplus(
        live, wanted
    )
    if counts:
        return (
            Pending(f"{counts.why}; {_explain(live, 'ReplicaFailure')}")
            if _is(live, "ReplicaFailure", "True")
            else counts
        )
    has_deadline = dig(live, "spec", "progressDeadlineSeconds", default=2**31 - 1) != 2**31 - 1
    if has_deadline and progress and progress.get("reason") not in ("NewReplicaSetAvailable", "DeploymentPaused"):
        return Pending(_explain(live, "Progressing"))
    return Pending(_explain(live, "Available")) if _is(live, "Available", "False") else _unseen(live)


def _stateful_set(live: Manifest) -> Pending | None:
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        return None
    wanted = dig(live, "spec", "replicas", default=1)
    partition = dig(live, "spec", "updateStrategy", "rollingUpdate", "partition", default=0)
    counts = _short_of(live, wanted, "replicas", "readyReplicas") or _surplus(live, wanted)
    counts = counts or _short_of(live, wanted - partition, "updatedReplicas")
    if not counts and not partition and dig(live, "status", "currentRevision") != dig(live, "status", "updateRevision"):
        return Pending("its pods are not all at the new revision")
    return counts or _unseen(live)


def _daemon_set(live: Manifest) -> Pending | None:
    wanted = dig(live, "status", "desiredNumberScheduled", default=0)
    return _unseen(live) or _short_of(
        live, wanted, "currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"
    )


def _replica_set(live: Manifest) -> Pending | None:
    if _is(live, "ReplicaFailure", "True"):
        return Pending(_explain(live, "ReplicaFailure"))
    wanted = dig(live, "spec", "replicas", default=1)
    return _short_of(live, wanted, "availableReplicas", "readyReplicas") or _surplus(live, wanted)


def _pod(live: Manifest) -> Pending | None:
    phase = dig(live, "status", "phase", default="Pending")
    if phase == "Succeeded" or (phase == "Running" and _is(live, "Ready", "True")):
        return None
    for container in [
        *dig(live, "status", "initContainerStatuses", default=[]),
        *dig(live, "status", "containerStatuses", default=[]),
    ]:
        reason = dig(container, "state", "waiting", "reason")
        if reason and reason != "PodInitializing":
            return Pending(f"the container {container['name']} is in {reason}", is_final=reason == "CrashLoopBackOff")
    if _is(live, "PodScheduled", "False"):
        return Pending(_explain(live, "PodScheduled"))
    return Pending(
        f"its phase is {phase}" + (", but it is not ready" if phase == "Running" else ""), is_final=phase == "Failed"
    )


def _job(live: Manifest) -> Pending | None:
    if _is(live, "Failed", "True"):
        return Pending(_explain(live, "Failed"), is_final=True)
    return None if _is(live, "Complete", "True") else Pending("it has not completed")


def _claim(live: Manifest) -> Pending | None:
    phase = dig(live, "status", "phase", default="Pending")
    return None if phase == "Bound" else Pending(f"its phase is {phase}, not Bound")


def _service(live: Manifest) -> Pending | None:
    lacks_address = dig(live, "spec", "type") == "LoadBalancer" and not dig(live, "spec", "clusterIP")
    return Pending("it has no cluster IP") if lacks_address else None


def _crd(live: Manifest) -> Pending | None:
    if _is(live, "NamesAccepted", "False"):
        return Pending(_explain(live, "NamesAccepted"), is_final=True)
    return None if _is(live, "Established", "True") else Pending(_explain(live, "Established"))


def _api_service(live: Manifest) -> Pending | None:
    return None if _is(live, "Available", "True") else Pending(_explain(live, "Available"))


_RULES: dict[kinds.GroupKind, Callable[[Manifest], Pending | None]] = {
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("batch", "Job"): _job,
    ("", "Pod"): _pod,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Service"): _service,
    ("apiregistration.k8s.io", "APIService"): _api_service,
    kinds.CRD: _crd,
}
