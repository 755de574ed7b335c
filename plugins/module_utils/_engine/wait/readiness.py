"""Decides by the kstatus rules whether an object is ready. Unlike in kstatus, a Job is ready only once it completes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..._base import kinds
from ..._base.data import Manifest, dig, is_terminating, key_text
from ..._base.fields.ignored_fields import values_at
from ..model import WaitFor
from .conditions import condition_of, conditions_of, has_condition
from .pods import trouble_of


class Pending(NamedTuple):
    """Why an object is not ready, and whether waiting is pointless."""

    why: str
    is_final: bool = False


def pending(live: Manifest, wait_for: WaitFor | None = None) -> Pending | None:
    """Return None when the object is ready."""
    kind = kinds.group_kind(live)
    # A Job with ttlSecondsAfterFinished may be terminating as soon as it ends. Its outcome still counts.
    has_ended = kind == kinds.JOB and (has_condition(live, "Complete", "True") or has_condition(live, "Failed", "True"))
    if is_terminating(live) and not has_ended:
        return Pending("it is being deleted")
    if not wait_for and not has_ended and _expects_no_rollout(live):
        return None
    observed = dig(live, "status", "observedGeneration")
    if _is_behind(live, observed):
        return Pending(f"its controller has seen generation {observed}, not {live['metadata']['generation']}")
    if wait_for:
        return _by_wait_for(live, wait_for)
    if has_condition(live, "Reconciling", "True"):
        return Pending(_describe_condition(live, "Reconciling"))
    if has_condition(live, "Stalled", "True"):
        return _outdated_condition(live, "Stalled") or Pending(_describe_condition(live, "Stalled"), is_final=True)
    return _RULES.get(kind, _by_conditions)(live)


def reports_nothing(live: Manifest) -> bool:
    """Whether a custom object counts as ready only because it has no status."""
    return kinds.is_custom(kinds.group_kind(live)) and not live.get("status")


def _expects_no_rollout(live: Manifest) -> bool:
    """Whether the spec itself says that nothing is going to happen."""
    kind = kinds.group_kind(live)
    if kind == kinds.JOB:
        return bool(dig(live, "spec", "suspend"))
    if kind == ("apps", "Deployment"):
        return bool(dig(live, "spec", "paused"))
    return kind == ("apps", "DaemonSet") and dig(live, "spec", "updateStrategy", "type") == "OnDelete"


def _is_behind(live: Manifest, observed: object) -> bool:
    generation = live["metadata"].get("generation")
    return generation is not None and observed is not None and str(observed) != str(generation)


def _outdated_condition(live: Manifest, name: str) -> Pending | None:
    observed = condition_of(live, name).get("observedGeneration")
    if not _is_behind(live, observed):
        return None
    return Pending(f"its condition {name} is about generation {observed}, not {live['metadata']['generation']}")


def _describe_condition(live: Manifest, name: str) -> str:
    condition = condition_of(live, name)
    detail = ": ".join(str(condition[key]) for key in ("reason", "message") if condition.get(key))
    return f"{name} is {condition.get('status', 'not reported')}" + (f" ({detail})" if detail else "")


def _too_few(live: Manifest, wanted: int, *counts: str) -> Pending | None:
    for count in counts:
        if (actual := dig(live, "status", count, default=0)) < wanted:
            return Pending(f"{count} is {actual} of {wanted}")
    return None


def _too_many(live: Manifest, wanted: int) -> Pending | None:
    extra = dig(live, "status", "replicas", default=0) - wanted
    return Pending(f"{extra} old pods have yet to end") if extra > 0 else None


def _not_observed(live: Manifest) -> Pending | None:
    return Pending("its controller has not seen it yet") if dig(live, "status", "observedGeneration") is None else None


def _pending_on_condition(live: Manifest, name: str, status: str = "True") -> Pending | None:
    return _outdated_condition(live, name) or (
        None if has_condition(live, name, status) else Pending(_describe_condition(live, name))
    )


def _by_conditions(live: Manifest) -> Pending | None:
    if names := [name for name in ("Ready", "Available") if condition_of(live, name)]:
        return next(filter(None, (_pending_on_condition(live, name) for name in names)), None)
    # We cannot interpret other conditions. But if they are all outdated, the controller has not seen the new spec.
    outdated = [
        _outdated_condition(live, entry["type"]) for entry in conditions_of(live) if "observedGeneration" in entry
    ]
    return outdated[0] if outdated and all(outdated) else None


def _by_wait_for(live: Manifest, wait_for: WaitFor) -> Pending | None:
    if wait_for.condition:
        return _pending_on_condition(live, wait_for.condition, wait_for.value)
    values = values_at(live, wait_for.path)
    if values and all(key_text(value) == wait_for.value for value in values):
        return None
    # Neither value is quoted, since the object may be a Secret.
    return Pending(f"{'.'.join(wait_for.path)} {'does not have the value of wait_for' if values else 'is not set'}")


def _deployment(live: Manifest) -> Pending | None:
    progress = condition_of(live, "Progressing")
    wanted = dig(live, "spec", "replicas", default=1)
    if wanted == 0:
        # Scaling leaves the conditions of an earlier rollout in place, even of one that was stuck.
        return _too_many(live, wanted) or _not_observed(live)
    if progress.get("reason") == "ProgressDeadlineExceeded" and not _predates_the_template(progress, live):
        return _with_replica_failure(live, Pending(_describe_condition(live, "Progressing"), is_final=True))
    counts = _too_few(live, wanted, "replicas", "updatedReplicas", "availableReplicas", "readyReplicas") or _too_many(
        live, wanted
    )
    if counts:
        return _with_replica_failure(live, counts)
    has_deadline = dig(live, "spec", "progressDeadlineSeconds", default=2**31 - 1) != 2**31 - 1
    if has_deadline and progress and progress.get("reason") not in ("NewReplicaSetAvailable", "DeploymentPaused"):
        return Pending(_describe_condition(live, "Progressing"))
    return (
        Pending(_describe_condition(live, "Available"))
        if has_condition(live, "Available", "False")
        else _not_observed(live)
    )


def _predates_the_template(condition: Manifest, live: Manifest) -> bool:
    """Back on an earlier ReplicaSet, the controller raises observedGeneration and keeps its verdict on the last one."""
    entries = live["metadata"].get("managedFields", [])
    changes = [each.get("time", "") for each in entries if dig(each, "fieldsV1", "f:spec", "f:template")]
    return bool(condition.get("lastUpdateTime")) and max(changes, default="") >= condition["lastUpdateTime"]


def _with_replica_failure(live: Manifest, state: Pending) -> Pending:
    """The condition says why pods cannot be created, as under a full quota."""
    if not has_condition(live, "ReplicaFailure", "True"):
        return state
    return state._replace(why=f"{state.why}; {_describe_condition(live, 'ReplicaFailure')}")


def _stateful_set(live: Manifest) -> Pending | None:
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        return None
    wanted = dig(live, "spec", "replicas", default=1)
    partition = dig(live, "spec", "updateStrategy", "rollingUpdate", "partition", default=0)
    counts = _too_few(live, wanted, "replicas", "readyReplicas") or _too_many(live, wanted)
    counts = counts or _too_few(live, wanted - partition, "updatedReplicas")
    if not counts and not partition and dig(live, "status", "currentRevision") != dig(live, "status", "updateRevision"):
        return Pending("its pods are not all at the new revision")
    return counts or _not_observed(live)


def _daemon_set(live: Manifest) -> Pending | None:
    wanted = dig(live, "status", "desiredNumberScheduled", default=0)
    return _not_observed(live) or _too_few(
        live, wanted, "currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"
    )


def _replica_set(live: Manifest) -> Pending | None:
    if has_condition(live, "ReplicaFailure", "True"):
        return Pending(_describe_condition(live, "ReplicaFailure"))
    wanted = dig(live, "spec", "replicas", default=1)
    return _too_few(live, wanted, "availableReplicas", "readyReplicas") or _too_many(live, wanted)


def _pod(live: Manifest) -> Pending | None:
    phase = dig(live, "status", "phase", default="Pending")
    if phase == "Succeeded" or (phase == "Running" and has_condition(live, "Ready", "True")):
        return None
    if trouble := trouble_of(live):
        return Pending(trouble.why, is_final=phase == "Failed" or trouble.is_crash_loop)
    if has_condition(live, "PodScheduled", "False"):
        return Pending(_describe_condition(live, "PodScheduled"))
    return Pending(
        f"its phase is {phase}" + (", but it is not ready" if phase == "Running" else ""), is_final=phase == "Failed"
    )


def _job(live: Manifest) -> Pending | None:
    if has_condition(live, "Failed", "True"):
        return Pending(_describe_condition(live, "Failed"), is_final=True)
    return None if has_condition(live, "Complete", "True") else Pending("it has not completed")


def _persistent_volume_claim(live: Manifest) -> Pending | None:
    phase = dig(live, "status", "phase", default="Pending")
    return None if phase == "Bound" else Pending(f"its phase is {phase}, not Bound")


def _service(live: Manifest) -> Pending | None:
    lacks_address = dig(live, "spec", "type") == "LoadBalancer" and not dig(live, "spec", "clusterIP")
    return Pending("it has no cluster IP") if lacks_address else None


def _crd(live: Manifest) -> Pending | None:
    if has_condition(live, "NamesAccepted", "False"):
        return Pending(_describe_condition(live, "NamesAccepted"), is_final=True)
    return None if has_condition(live, "Established", "True") else Pending(_describe_condition(live, "Established"))


def _api_service(live: Manifest) -> Pending | None:
    return None if has_condition(live, "Available", "True") else Pending(_describe_condition(live, "Available"))


_RULES: dict[kinds.GroupKind, Callable[[Manifest], Pending | None]] = {
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("batch", "Job"): _job,
    ("", "Pod"): _pod,
    ("", "PersistentVolumeClaim"): _persistent_volume_claim,
    ("", "Service"): _service,
    ("apiregistration.k8s.io", "APIService"): _api_service,
    kinds.CRD: _crd,
}
