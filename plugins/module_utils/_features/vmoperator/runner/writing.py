"""Each kind of write that a VM needs. ConfigMaps and Services are applied, and all else is created or merge-patched."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ...._base.data import Manifest, annotations_of, describe, is_terminating, labels_of, owner_references_of, uid_of
from ...._base.errors import SteadyStateError
from ...._cluster.client import Write
from ...._cluster.discovery import CLAIMS, CONFIG_MAPS, PODS, Resource
from ...._cluster.errors import ApiError
from ...._cluster.retry import is_conflict_or_gone, retry_on_conflict
from ...._controller.context import Context
from ...._engine import Cause, Engine, ObjectPolicy, Options, SkipReason, Target
from ...._engine.plan.creation import create, only_if_absent
from ..fleet import FIELD_MANAGER as VM_FIELD_MANAGER
from .children import Pvc
from .config_file import CONFIG_KEY, MASKING, has_same_values, live_text
from .differences import larger_request, missing_annotations
from .existing import INSTANCE, is_child, version_of
from .reading import SERVICES, vm_resource
from .reporting import MANAGERS_ANNOTATION, ChildReport

FIELD_MANAGER = "steadystate-vm-runner"
UNKNOWN_VERSION = "(not known in check mode)"
T = TypeVar("T")
_MANAGERS_FIELD_MANAGER = "kubernetes-java-kubectl-apply"
_ATTEMPTS = 20  # Runs that race can lose to each other once for each child.


class Outdated(SteadyStateError):
    """What a decision was based on has changed, so the VM must be read again."""

    reason = "Conflict"

    def __init__(self) -> None:
        super().__init__("The VM or its children changed under each attempt. Run again.")


def is_outdated(error: SteadyStateError) -> bool:
    return isinstance(error, Outdated) or is_conflict_or_gone(error)


def until_current(attempt: Callable[[bool], T]) -> T:
    return retry_on_conflict(attempt, _ATTEMPTS, is_outdated)


class ChildWriter:
    """Each method reports what it has changed, and raises if it fails. Only a delete reports its own failure."""

    def __init__(self, context: Context) -> None:
        self.cluster = context.cluster
        self.dry_run = context.dry_run
        context.report.add_masking(MASKING)
        self.report = ChildReport(context.report)
        # Not `replace`: a load balancer's controller keeps annotations of its own on a Service.
        options = Options(
            FIELD_MANAGER, context.dry_run, adopt_managers=[_MANAGERS_FIELD_MANAGER], namespaces=context.namespaces
        )
        self.engine = Engine(self.cluster, options, self.report)
        self._unreported = Engine(self.cluster, options)

    def apply_config_map(self, wanted: Manifest, live: Manifest | None) -> Manifest:
        """Return the ConfigMap as it is afterwards."""
        if live and has_same_values(live_text(wanted), live_text(live)):
            wanted = {**wanted, "data": {**wanted["data"], CONFIG_KEY: live_text(live)}}
        if live and _is_in_step(wanted, live):
            return live
        return self._apply(Target(CONFIG_MAPS, wanted, live, _AsItWasRead(wanted, live))) or wanted

    def _apply(self, target: Target) -> Manifest | None:
        outcome = self._unreported.apply([target], keep=True).of(target)
        if outcome.error:
            raise outcome.error
        self.report.record(outcome)
        return outcome.live

    def version_after(self, written: Manifest) -> str:
        """A dry run leaves an object's resourceVersion as it is."""
        return UNKNOWN_VERSION if self.dry_run and self.report.action_on(written) else version_of(written)

    def apply_service(self, wanted: Manifest, live: Manifest | None) -> None:
        self._apply(Target(SERVICES, wanted, live, _StillTheVms(labels_of(wanted)[INSTANCE])))

    def delete_service(self, live: Manifest) -> None:
        self.engine.delete([Target(SERVICES, live, live, _StillTheVms(labels_of(live)[INSTANCE]))], Cause.PRUNE)

    def delete_pod(self, pod: Manifest) -> None:
        """The pod keeps its grace period, in which the guest powers down."""
        self.engine.delete([Target(PODS, pod, pod, _SamePod(uid_of(pod)))], Cause.ABSENT)

    def create_pod(self, pod: Manifest) -> None:
        self._create(pod, partial(self.cluster.create, PODS, pod, self._write(pod)))

    def create_unowned(self, resource: Resource, manifest: Manifest) -> None:
        """Not by POST, to which the Operator SDK's proxy adds an owner. The object would be deleted with that."""
        self._create(manifest, partial(create, self.cluster, resource, only_if_absent(manifest), self._write(manifest)))

    def annotate_pod(self, pod: Manifest, annotations: dict[str, str]) -> Manifest:
        try:
            return self.send_patch(PODS, pod, {"metadata": {"uid": uid_of(pod), "annotations": annotations}})
        except ApiError as error:
            if any(cause.get("field") == "metadata.uid" for cause in error.causes):
                raise Outdated from None
            raise

    def update_pvc(self, pvc: Pvc, live: Manifest) -> None:
        """Add the template's annotations, and a larger request. What the server refuses is only a warning."""
        patch: Manifest = {"metadata": {"resourceVersion": version_of(live)}}
        if annotations := missing_annotations(pvc):
            annotated = {"metadata": {**patch["metadata"], "annotations": annotations}}
            patch = annotated if self._accepts(live, annotated) else patch
        if storage := larger_request(pvc):
            grown = {**patch, "spec": {"resources": {"requests": {"storage": storage}}}}
            patch = grown if self._accepts(live, grown) else patch
        if "spec" in patch or "annotations" in patch["metadata"]:
            self.report.changed("updated", live, self.send_patch(CLAIMS, live, patch))

    def patch_vm(self, vm: Manifest, patch: Manifest, subresource: str = "") -> Manifest:
        """Write only if the VM still has the version that the decision was based on."""
        patch = {"metadata": {"resourceVersion": version_of(vm)}, **patch}
        after = self.send_patch(vm_resource(self.cluster), vm, patch, subresource, VM_FIELD_MANAGER)
        if any(after.get(part) != vm.get(part) for part in ("spec", "status")):
            self.report.changed("updated", vm, after, with_status=bool(subresource))
        return after

    def send_patch(
        self, resource: Resource, live: Manifest, patch: Manifest, subresource: str = "", manager: str = FIELD_MANAGER
    ) -> Manifest:
        """The caller reports the change."""
        try:
            return self.cluster.patch(resource, live, patch, self._write(live, manager), subresource)
        except ApiError as error:
            if error.after_lost_answer:
                self.report.note_side_effect(f"The answer to a write to {describe(live)} was lost.")
            raise

    def _accepts(self, pvc: Manifest, patch: Manifest) -> bool:
        """Ask by a dry run, or a change that is refused would be a write in every run."""
        try:
            self.cluster.patch(CLAIMS, pvc, patch, Write(FIELD_MANAGER, dry_run=True))
        except ApiError as error:
            if error.code not in (400, 403, 422):
                raise
            self.report.warn(f"A change of its template was refused: {error}", pvc)
            return False
        return True

    def _create(self, manifest: Manifest, send: Callable[[], Manifest]) -> None:
        try:
            send()
        except ApiError as error:
            if error.after_lost_answer and error.is_stale:
                self.report.changed("created", None, manifest)
            raise
        self.report.changed("created", None, manifest)

    def _write(self, about: Manifest, manager: str = FIELD_MANAGER) -> Write:
        return Write(manager, self.dry_run, partial(self.report.warn, about=about))


def _is_in_step(wanted: Manifest, live: Manifest) -> bool:
    return (
        wanted["data"].items() <= live.get("data", {}).items()
        and all(owner in owner_references_of(live) for owner in owner_references_of(wanted))
        and is_child(live, labels_of(wanted)[INSTANCE])
        and MANAGERS_ANNOTATION not in annotations_of(live)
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


class _StillTheVms(ObjectPolicy):
    def __init__(self, vm_name: str) -> None:
        self._vm_name = vm_name

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        return None if is_child(live, self._vm_name) else SkipReason("NotOurs", "It lacks the labels of the VM.")


class _SamePod(ObjectPolicy):
    def __init__(self, uid: str) -> None:
        self._uid = uid

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if uid_of(live) == self._uid:
            return None
        return SkipReason("StartedAgain", "The VM has been started again meanwhile, so its new pod stays.", warn=False)
