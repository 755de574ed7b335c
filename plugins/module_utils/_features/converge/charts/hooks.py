"""Runs the hooks of one event as Helm does: one at a time, and a Job or Pod until it has ended.

A success is recorded before anything else happens, and a hook's object names the revision and event that made it. So
a run that was killed, or that works beside another, waits for a hook that has begun and skips one that has succeeded.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, dig, is_terminating, labels_of, with_annotations, with_metadata
from ...._base.documents import Document
from ...._base.errors import SteadyStateError
from ...._base.names import PART_OF
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._engine import Action, Cause, Engine, Outcome, Pending, Report, Target, has_condition, pending
from ..job import Job
from ..targets.placement import Placement, resolve
from ..targets.rules import is_skipped
from .comparison import checked
from .members import other_release
from .records import History, Record
from .revision import FAILED, SUPERSEDED, Hook, Revision, now

_RUN = "steadystate.k8s/hook-run"
_MUST_END = (kinds.JOB, kinds.POD)


class HookRunner:
    def __init__(self, job: Job, history: History, record: Record, event: str, set_id: str) -> None:
        """`event` is Helm's, such as pre-install."""
        self._job = job
        self._history = history
        self._record = record
        self._event = event
        self._set_id = set_id
        self._release = f"{history.namespace}/{history.name}/"
        self._mark = f"{self._release}{record.revision.number}/{record.uid[:8]}/{event}"
        options = replace(
            job.options, wait=False, max_deletions=None, ignore_fields=(), refuses_partial=False, replace=False
        )
        self._engine = Engine(job.cluster, options)

    def run(self) -> Outcome | None:
        """Return the failure, if a hook has failed. Each hook that runs gets a row."""
        hooks = self._record.revision.hooks_for(self._event)
        has_more_to_run = any(not self._is_done(hook) for hook in hooks)
        finished: list[tuple[Hook, Target]] = []
        for hook in hooks:
            for target in self._targets_of(hook):
                failure = self._run_one(hook, target, has_more_to_run)
                if failure:
                    self._job.report.record(failure)
                    self._note(hook, phase="Failed", completed_at=now())
                    self._delete_by_policy([(hook, target)], "hook-failed")
                    self._delete_by_policy(finished, "hook-succeeded")
                    return failure
                finished.append((hook, target))
            self._note(hook, phase="Succeeded", completed_at=now())
        self._delete_by_policy(finished, "hook-succeeded")
        return None

    def _run_one(self, hook: Hook, target: Target, has_more_to_run: bool) -> Outcome | None:
        remark = f"It is a {self._event} hook of the release {self._history.name}."
        ran = Outcome(target, Action.CREATED, after=target.manifest, remark=remark)
        if self._job.options.dry_run:
            if not self._is_done(hook):
                self._job.report.record(ran._replace(is_verified=False))
            return None
        try:
            if not self._is_done(hook):
                self._note(hook, phase="Running", started_at=now())
            if not self._is_done(hook):  # Another run may have finished it by now.
                self._wait(hook, self._start(hook, target))
                self._job.report.record(ran)
            elif has_more_to_run and target.kind not in _MUST_END and "hook-succeeded" in hook.delete_policies:
                # A later hook's failure has deleted it, and that hook may need it for its next try.
                self._engine.apply([target]).raise_first_error()
        except SteadyStateError as error:
            why = f"The {self._event} hook of the release {self._history.name} has failed. {error}"
            return Outcome(target, Action.FAILED, error=SteadyStateError(why, error.reason))
        return None

    def _start(self, hook: Hook, target: Target) -> Target:
        """Return the target with its object, which an earlier run may have started."""
        read = self._engine.read([target])
        read.raise_first_error()
        live = read.of(target).live
        if live and self._is_of_this_run(live) and not _has_failed(live) and not is_terminating(live):
            return target.with_live(live)
        if live:
            self._make_room(hook, target.with_live(live))
        applied = self._engine.apply([target], keep=True)
        applied.raise_first_error()
        return target.with_live(applied.of(target).live)

    def _make_room(self, hook: Hook, old: Target) -> None:
        live = old.live or {}
        other = other_release(live, self._history.name, self._history.namespace)
        if other or (self._set_id and labels_of(live).get(PART_OF, self._set_id) != self._set_id):
            owner = f"the release {other}" if other else "another set"
            raise SteadyStateError(
                f"An object of its name belongs to {owner}, and was left as it is.", Reason.OTHER_RELEASE
            )
        is_earlier_try = annotations_of(live).get(_RUN, "").startswith(self._release) and _has_failed(live)
        if "before-hook-creation" in hook.delete_policies or is_earlier_try or is_terminating(live):
            self._delete(old)
        elif old.kind in _MUST_END:
            advice = "Delete it, or add before-hook-creation to its helm.sh/hook-delete-policy."
            raise SteadyStateError(f"It is still there from an earlier revision. {advice}", Reason.CONFLICT)

    def _wait(self, hook: Hook, target: Target) -> None:
        if target.kind not in _MUST_END:
            return
        outcome = self._engine.wait([target], _until_ended).of(target)
        if outcome.error and not outcome.live:  # Another run may have seen it succeed, and deleted it.
            self._record = self._history.read(self._record.revision.number, again=True) or self._record
        if outcome.error and not self._is_done(hook):
            raise outcome.error

    def _delete_by_policy(self, hooks: Sequence[tuple[Hook, Target]], policy: str) -> None:
        targets = [target for hook, target in reversed(hooks) if policy in hook.delete_policies]
        for target in () if self._job.options.dry_run else targets:
            read = self._engine.read([target])
            read.raise_first_error()
            if (live := read.of(target).live) and self._is_of_this_run(live):
                self._delete(target.with_live(live))

    def _delete(self, target: Target) -> None:
        """The gate leaves a CRD, a Namespace, a claim and a kept object."""
        self._engine.delete([target], Cause.PRUNE, wait=True).raise_first_error()

    def _note(self, hook: Hook, **last_run: str) -> None:
        def change(record: Record) -> Record | None:
            if self._key(hook) in record.hooks_done:
                return None
            if record.revision.status != status and record.revision.status in (FAILED, SUPERSEDED):
                raise SteadyStateError("Another run has ended this revision.", Reason.CONFLICT)
            done = {self._key(hook)} if last_run["phase"] == "Succeeded" else set()
            return replace(
                record, revision=record.revision.with_last_run(hook, **last_run), hooks_done=record.hooks_done | done
            )

        status = self._record.revision.status
        if not self._job.options.dry_run:
            self._record = self._history.update(self._record.revision.number, change)

    def _is_done(self, hook: Hook) -> bool:
        return self._key(hook) in self._record.hooks_done

    def _key(self, hook: Hook) -> str:
        return f"{self._event}/{hook.position}"

    def _is_of_this_run(self, live: Manifest) -> bool:
        return annotations_of(live).get(_RUN) == self._mark

    def _targets_of(self, hook: Hook) -> list[Target]:
        """A hook's kind may have come with the release, so it is looked up only now."""
        job, namespace = self._job, self._history.namespace
        documents = hook_documents(self._record.revision, hook, self._mark)
        if job.options.dry_run:
            targets = [_as_far_as_known(job, each.manifest, namespace) for each in documents]
        else:
            placement = Placement(namespace, job.options.namespaces)
            targets, is_incomplete = resolve(job.cluster, documents, placement, Report(), "present", job.request.policy)
            if is_incomplete:
                why = f"The API of the {self._event} hook {hook.name} is down."
                raise SteadyStateError(why, Reason.KIND_NOT_SERVED)
        return [
            replace(target, manifest=with_annotations(target.manifest, {_RUN: self._mark}))
            for target in targets
            if not is_skipped(job.request.rules.matching(target.manifest, target.namespace))
        ]


def hook_documents(revision: Revision, hook: Hook, seed: str = "") -> list[Document]:
    """Return them checked. One with a generated name gets the same name in each run with this seed."""
    documents = []
    for document in revision.documents([hook.part]):
        manifest = document.manifest
        if not dig(manifest, "metadata", "name") and (stem := dig(manifest, "metadata", "generateName")):
            suffix = hashlib.sha256(f"{seed} {hook.position}".encode()).hexdigest()[:5]
            manifest = with_metadata(manifest, name=f"{stem}{suffix}", generateName=None)
        documents.append(document._replace(manifest=checked(document._replace(manifest=manifest))))
    return documents


def _as_far_as_known(job: Job, manifest: Manifest, namespace: str) -> Target:
    """In check mode, a kind that comes with the release is not served."""
    api_version, kind = manifest["apiVersion"], manifest["kind"]
    resource = job.cluster.discovery.find(api_version, kind) or Resource(api_version, kind, "", namespaced=True)
    own = manifest["metadata"].get("namespace") or namespace
    return Target(resource, with_metadata(manifest, namespace=own if resource.namespaced else None))


def _has_failed(live: Manifest) -> bool:
    return has_condition(live, "Failed", "True") or dig(live, "status", "phase") == "Failed"


def _until_ended(target: Target) -> Pending | None:
    live = target.live
    if not live:
        return Pending("it was deleted before its end was seen", is_final=True)
    if has_condition(live, "Complete", "True") or dig(live, "status", "phase") == "Succeeded":
        return None
    return pending(live) or Pending("it has not ended")
