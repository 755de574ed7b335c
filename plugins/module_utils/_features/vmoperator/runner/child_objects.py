"""Each kind of write that a VM needs. ConfigMaps and Services are applied, and all else is created or merge-patched."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...._base.data import Manifest, annotations_of, describe, is_terminating, labels_of, owner_references_of, uid_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._cluster.client import Write
from ...._cluster.discovery import CONFIG_MAPS, PODS, Resource
from ...._cluster.errors import ApiError
from ...._cluster.retry import is_conflict_or_gone, retry_on_conflict
from ...._controller.context import Context
from ...._controller.status import StatusWriter
from ...._controller.volumes import PvcWriter, request_of
from ...._engine import Action, Cause, Engine, ObjectPolicy, Options, Outcome, SkipReason, Target, create_if_absent
from ..fleet import FIELD_MANAGER as VM_FIELD_MANAGER
from .children import Pvc
from .config_file import CONFIG_KEY, MASKING, has_same_values, live_text
from .differences import missing_annotations
from .existing import INSTANCE, is_child, version_of
from .reading import SERVICES, vm_resource

FIELD_MANAGER = "steadystate-vm-runner"
UNKNOWN_VERSION = "(not known in check mode)"
T = TypeVar("T")
_MANAGERS_FIELD_MANAGER = "kubernetes-java-kubectl-apply"
_MANAGERS_ANNOTATION = "vmoperator.jdrupes.org/version"  # Nothing reads it, and every hand-over removes it.
_ATTEMPTS = 20  # Runs that race can lose to each other once for each child.


class Outdated(SteadyStateError):
    """What a decision was based on has changed, so the VM must be read again."""

    reason = Reason.CONFLICT

    def __init__(self) -> None:
        super().__init__("The VM or its children changed under each attempt. Run again.")


def is_outdated(error: SteadyStateError) -> bool:
    return isinstance(error, Outdated) or is_conflict_or_gone(error)


def until_current(attempt: Callable[[bool], T]) -> T:
    return retry_on_conflict(attempt, _ATTEMPTS, is_outdated)


class ChildWriter:
    """Each method reports what it has changed, and raises if it fails. Only a delete reports its own failure.

    A VM that starts over looks at its children twice, so the unchanged ones are counted at its end.
    """

    def __init__(self, context: Context) -> None:
        self.cluster = context.cluster
        self.dry_run = context.dry_run
        self.report = context.report
        self.report.add_masking(MASKING)
        # Not `replace`: a load balancer's controller keeps annotations of its own on a Service.
        options = Options(
            FIELD_MANAGER,
            context.dry_run,
            adopt_managers=[_MANAGERS_FIELD_MANAGER],
            disposable_fields={"f:metadata": {"f:annotations": {f"f:{_MANAGERS_ANNOTATION}": {}}}},
            namespaces=context.namespaces,
        )
        self._engine = Engine(self.cluster, options)
        self._pvcs = PvcWriter(self.cluster, options, may_retry=False)
        self._statuses = StatusWriter(self.cluster, VM_FIELD_MANAGER, context.dry_run)
        self._vm_engine = Engine(self.cluster, replace(options, field_manager=VM_FIELD_MANAGER))
        self._not_unchanged: set[str] = set()  # the objects that were written, skipped or have failed

    def apply_config_map(self, wanted: Manifest, live: Manifest | None) -> Manifest:
        """Return the ConfigMap as it is afterwards."""
        if live and has_same_values(live_text(wanted), live_text(live)):
            wanted = {**wanted, "data": {**wanted["data"], CONFIG_KEY: live_text(live)}}
        if live and _is_in_step(wanted, live):
            return live
        return self._apply(Target(CONFIG_MAPS, wanted, live, _AsItWasRead(wanted, live))) or wanted

    def store_record(self, wanted: Manifest, live: Manifest | None) -> Manifest:
        """Write over the version that was read, and return the new one. It is bookkeeping, and gets no row."""
        if live and wanted["data"] == live.get("data"):
            return live
        if live and self.dry_run and not version_of(live):  # This run would have created it.
            return wanted
        if live:
            stored = self.edit(CONFIG_MAPS, live, {"data": wanted["data"]})
        else:
            try:
                stored = create_if_absent(self.cluster, CONFIG_MAPS, wanted, Write(FIELD_MANAGER, self.dry_run))
            except ApiError as error:
                if error.after_lost_answer:
                    self.report.note_side_effect(f"The answer to a write to {describe(wanted)} was lost.")
                raise
        self.report.note_side_effect(f"{describe(wanted)} records the VM's disks and identity.")
        return wanted if self.dry_run and not live else stored

    def has_touched(self, manifests: list[Manifest]) -> bool:
        return any(describe(manifest) in self._not_unchanged for manifest in manifests)

    def version_after(self, written: Manifest) -> str:
        """A dry run leaves an object's resourceVersion as it is."""
        if self.dry_run and describe(written) in self._not_unchanged:
            return UNKNOWN_VERSION
        return version_of(written)

    def apply_service(self, wanted: Manifest, live: Manifest | None) -> None:
        self._apply(Target(SERVICES, wanted, live, _SameVersion(live)))

    def delete_service(self, live: Manifest) -> None:
        self._delete(Target(SERVICES, live, live, _StillTheVms(labels_of(live)[INSTANCE])), Cause.PRUNE)

    def delete_pod(self, pod: Manifest) -> bool:
        """Return whether it was deleted. The pod keeps its grace period, in which the guest powers down."""
        outcome = self._delete(Target(PODS, pod, pod, _SamePod(uid_of(pod))), Cause.ABSENT)
        return outcome.action is Action.DELETED

    def create_pod(self, pod: Manifest) -> None:
        self.create_unowned(PODS, pod)

    def create_unowned(self, resource: Resource, manifest: Manifest) -> None:
        """Not by POST, to which the Operator SDK's proxy adds an owner.

        A disk would be deleted with that owner, and a pod would outlive its VM.
        """
        self._create(manifest, partial(create_if_absent, self.cluster, resource, manifest))

    def annotate_pod(self, pod: Manifest, annotations: dict[str, str]) -> Manifest:
        """The kubelet writes to a pod often, so any version of the same pod will do."""
        try:
            return self.edit(PODS, pod, {"metadata": {"uid": uid_of(pod), "annotations": annotations}})
        except ApiError as error:
            if any(cause.get("field") == "metadata.uid" for cause in error.causes):
                raise Outdated from None
            raise

    def update_pvc(self, pvc: Pvc, live: Manifest) -> None:
        """Add the template's annotations, and a larger request. What the server refuses is only a warning."""
        annotations = missing_annotations(pvc)
        metadata = {"annotations": annotations} if annotations else {}
        if metadata and (refusal := self._pvcs.refusal(live, lambda live: {"metadata": metadata})):
            self._warn_of_refusal(refusal, live)
            metadata = {}
        outcome, refusal = self._pvcs.grow(live, request_of(pvc.wanted), lambda live: metadata)
        if refusal:
            self._warn_of_refusal(refusal, live)
        after = self._edited(outcome)
        if outcome.is_written:
            self.record_update(live, after)

    def patch_vm(self, vm: Manifest, patch: Manifest) -> Manifest:
        """Write only if the VM still has the version that the decision was based on."""
        outcome = self._vm_engine.edit(vm_resource(self.cluster), vm, lambda live: patch, may_retry=False)
        return self._edited_vm(outcome, with_status=False)

    def patch_vm_status(self, vm: Manifest, patch: Manifest) -> Manifest:
        return self._edited_vm(self._statuses.patch_as_read(vm_resource(self.cluster), vm, patch), with_status=True)

    def edit(self, resource: Resource, live: Manifest, patch: Manifest) -> Manifest:
        """Send a merge patch once, since a conflict makes the whole VM start over. The caller records the update."""
        return self._edited(self._engine.edit(resource, live, lambda live: patch, may_retry=False))

    def record_update(self, before: Manifest, after: Manifest, remark: str = "") -> None:
        self._not_unchanged.add(describe(after))
        self.report.changed("updated", before, after, msg=remark)

    def record_creation(self, manifest: Manifest, is_verified: bool = True) -> None:
        self._not_unchanged.add(describe(manifest))
        self.report.changed("created", None, manifest, is_verified)

    def record_failure(self, manifest: Manifest, error: SteadyStateError) -> None:
        self._not_unchanged.add(describe(manifest))
        self.report.failed(manifest, error)

    def count_unchanged(self, children: list[Manifest]) -> None:
        self.report.unchanged(sum(describe(child) not in self._not_unchanged for child in children))

    def _apply(self, target: Target) -> Manifest | None:
        outcome = self._engine.apply([target], keep=True).of(target)
        if outcome.error:
            raise outcome.error
        self._record(outcome)
        return outcome.live

    def _delete(self, target: Target, cause: Cause) -> Outcome:
        outcome = self._engine.delete([target], cause).of(target)
        self._record(outcome)
        return outcome

    def _record(self, outcome: Outcome) -> None:
        if outcome.action is Action.UNCHANGED:
            self._pass_on_warnings(outcome)
        else:
            self._not_unchanged.add(describe(outcome.target.manifest))
            self.report.record(outcome)

    def _edited(self, outcome: Outcome) -> Manifest:
        self._pass_on_warnings(outcome)
        if isinstance(outcome.error, ApiError) and outcome.error.after_lost_answer:
            self.report.note_side_effect(f"The answer to a write to {describe(outcome.target.manifest)} was lost.")
        if outcome.error:
            raise outcome.error
        return outcome.live or outcome.target.manifest

    def _pass_on_warnings(self, outcome: Outcome) -> None:
        for warning in outcome.warnings:
            self.report.warn(warning, outcome.target.manifest)

    def _edited_vm(self, outcome: Outcome, with_status: bool) -> Manifest:
        before, after = outcome.target.manifest, self._edited(outcome)
        if any(after.get(part) != before.get(part) for part in ("spec", "status")):
            self.report.changed("updated", before, after, with_status=with_status)
        return after

    def _warn_of_refusal(self, refusal: ApiError, pvc: Manifest) -> None:
        self.report.warn(f"A change of its template was refused: {refusal}", pvc)

    def _create(self, manifest: Manifest, send: Callable[[Write], Manifest]) -> None:
        try:
            send(Write(FIELD_MANAGER, self.dry_run, partial(self.report.warn, about=manifest)))
        except ApiError as error:
            if error.after_lost_answer and error.is_stale:
                self.record_creation(manifest)
            raise
        self.record_creation(manifest)


def _is_in_step(wanted: Manifest, live: Manifest) -> bool:
    return (
        wanted["data"].items() <= live.get("data", {}).items()
        and all(owner in owner_references_of(live) for owner in owner_references_of(wanted))
        and is_child(live, labels_of(wanted)[INSTANCE])
        and _MANAGERS_ANNOTATION not in annotations_of(live)
        and not is_terminating(live)
    )


class _AsItWasRead(ObjectPolicy):
    """After a conflict the engine would apply the same manifest again, with an old reset counter and an old spec."""

    def __init__(self, wanted: Manifest, read: Manifest | None) -> None:
        self._wanted = wanted
        self._version = version_of(read)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if version_of(live) != self._version and not _is_in_step(self._wanted, live):
            raise Outdated
        return None

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return _is_in_step(desired, live)


class _SameVersion(ObjectPolicy):
    def __init__(self, read: Manifest | None) -> None:
        self._version = version_of(read)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if version_of(live) != self._version:
            raise Outdated
        return None


class _StillTheVms(ObjectPolicy):
    def __init__(self, vm_name: str) -> None:
        self._vm_name = vm_name

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        return None if is_child(live, self._vm_name) else SkipReason(Reason.NOT_OURS, "It lacks the labels of the VM.")


class _SamePod(ObjectPolicy):
    def __init__(self, uid: str) -> None:
        self._uid = uid

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if uid_of(live) == self._uid:
            return None
        return SkipReason(
            Reason.STARTED_AGAIN, "The VM has been started again meanwhile, so its new pod stays.", warn=False
        )
