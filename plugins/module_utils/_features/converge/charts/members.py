"""What Helm's ownership means for the objects of a release."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...._base.data import Manifest, annotations_of, is_terminating, with_annotations, with_labels
from ...._base.errors import SteadyStateError
from ...._base.fields.managed_fields import CONTROL_PLANE, Ownership, is_named
from ...._base.names import HELM_NAMESPACE, HELM_RELEASE
from ...._base.reasons import Reason
from ...._engine import ObjectPolicy, Options, Plan, SkipReason, Target, WriteHook, keep_annotation
from .records import History


def with_helms_marks(target: Target, namespace: str) -> Target:
    manifest = with_labels(target.manifest, {"app.kubernetes.io/managed-by": "Helm"})
    return replace(
        target, manifest=with_annotations(manifest, {HELM_RELEASE: target.release, HELM_NAMESPACE: namespace})
    )


def other_release(live: Manifest, name: str, namespace: str) -> str | None:
    """Return the release that owns the object, if that is another one."""
    marks = annotations_of(live)
    owner = (marks.get(HELM_RELEASE, name), marks.get(HELM_NAMESPACE, namespace))
    return None if owner == (name, namespace) else f"{owner[0]} in {owner[1]}"


def is_applied_by(live: Manifest, manager: str) -> bool:
    owners = Ownership.of(live, manager)
    return any(map(owners.is_ours, owners.entries))


def refusal_of(target: Target, live: Manifest, namespace: str, options: Options) -> SteadyStateError | None:
    """Return why the release may not take an object that exists."""
    if other := other_release(live, target.release, namespace):
        why = f"It belongs to the release {other}, and was left as it is. Rename it in one of the charts."
        return SteadyStateError(why, Reason.OTHER_RELEASE)
    if HELM_RELEASE in annotations_of(live) or is_applied_by(live, options.field_manager) or is_terminating(live):
        return None
    managers = [each.get("manager", "") for each in Ownership.of(live, "").entries if not each.get("subresource")]
    makers = [each for each in managers if each not in CONTROL_PLANE]
    if not makers or any(is_named(each, options.adopt_managers) for each in makers):
        return None
    return SteadyStateError(
        f"It exists and belongs to no release, so it was left as it is. To take it over, add {makers[0]} to "
        "adopt_managers. To leave it out, give it a rule with skip.",
        Reason.OTHER_RELEASE,
    )


class ReleaseGuard(WriteHook):
    """Keeps a run from writing what is another release's, or what a newer revision has written."""

    def __init__(self, revisions: Mapping[str, tuple[History, int]], options: Options) -> None:
        self._revisions = dict(revisions)
        self._unconfirmed = set(revisions)
        self._options = options

    def bound(self, target: Target, live: Manifest | None) -> Target:
        if live and target.release in self._revisions:
            history = self._revisions[target.release][0]
            if refusal := refusal_of(target, live, history.namespace, self._options):
                raise refusal
        return target

    def amended(self, target: Target, plan: Plan) -> Plan:
        if target.release in self._unconfirmed:
            history, number = self._revisions[target.release]
            if history.read(number + 1):
                why = f"It was not written, because another run has begun a newer revision of {target.release}."
                raise SteadyStateError(why, Reason.CONFLICT)
            self._unconfirmed.discard(target.release)
        return plan


class OnlyOfRelease(ObjectPolicy):
    """For an uninstall with no set. It leaves what `helm uninstall` would, and what the release has lost since."""

    def __init__(self, name: str, namespace: str, manager: str) -> None:
        self._release = (name, namespace)
        self._manager = manager

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if keep_annotation(live):
            why = "Its chart is removed, but it is annotated to be kept. To delete it, name it."
            return SkipReason(Reason.KEPT, why, warn=False)
        is_marked = HELM_RELEASE in annotations_of(live) or is_applied_by(live, self._manager)
        if not is_marked or other_release(live, *self._release):
            return SkipReason(Reason.OTHER_RELEASE, "It does not belong to the release, so it stays.")
        return None
