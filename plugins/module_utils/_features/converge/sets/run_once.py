"""Runs a Job once for each version of its manifest.

The Job bears its version in an annotation. Since a TTL or a person may remove the Job, a success is also recorded in
the set's parent.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, dig, with_annotations, with_metadata
from ...._cluster.errors import ApiError
from ...._engine import ObjectPolicy, PolicyWrapper, Report, Target, WriteHook, has_condition
from .parent import ApplySet

JOB_VERSION = "steadystate.k8s/job-version"
_KEY_PREFIX = "succeeded_"  # of the keys in the parent's data; no name has an underscore


def as_run_once(target: Target) -> Target:
    """Call this before the set's labels are added."""
    if not target.runs_once:
        return target
    manifest = target.manifest
    # Our own annotations tune how the Job is handled, and are no reason to run it again.
    annotations = {
        key: value for key, value in annotations_of(manifest).items() if not key.startswith("steadystate.k8s/")
    }
    text = json.dumps(with_metadata(manifest, annotations=annotations, ownerReferences=None), sort_keys=True)
    version = hashlib.sha256(text.encode()).hexdigest()[:16]
    # Nobody would learn of the success of a Job that removes itself, unless the run waits for it.
    waits = {"wait": True} if _removes_itself(manifest) else {}
    return replace(
        target,
        manifest=with_annotations(manifest, {JOB_VERSION: version}),
        overrides={**waits, **target.overrides, "recreate": True},
        policy=_RunAgain(target.policy, version),
    )


class _RunAgain(PolicyWrapper):
    def __init__(self, inner: ObjectPolicy, version: str) -> None:
        super().__init__(inner)
        self._version = version

    def reason_to_recreate(self, live: Manifest) -> str | None:
        if annotations_of(live).get(JOB_VERSION, self._version) != self._version:
            return "The Job's manifest has changed, so it is to run again"
        return "The Job has failed, so it is to run again" if has_condition(live, "Failed", "True") else None


class SucceededJobs(WriteHook):
    """The record in the set's parent."""

    def __init__(self, members: ApplySet, report: Report) -> None:
        self._members = members
        self._report = report
        self.has_failed = False  # to record a success

    def has_succeeded(self, target: Target) -> bool:
        return target.runs_once and self._members.data.get(_key(target)) == _version(target.manifest)

    def note(self, target: Target, live: Manifest | None) -> None:
        if not target.runs_once or not live or _version(live) != _version(target.manifest):
            return
        version = _version(live) if has_condition(live, "Complete", "True") else None
        if self._members.data.get(_key(target)) != version:
            try:
                self._members.update_data({_key(target): version}, "the record of its Jobs changes")
            except ApiError as error:
                self.has_failed = True
                self._report.failed_afterwards(target.manifest, error, live)

    def forget(self, targets: Sequence[Target]) -> None:
        """Forget the Jobs that the user has deleted, so that a new install runs them again."""
        self._forget({_key(target) for target in targets if target.kind == kinds.JOB})

    def forget_all_but(self, targets: Sequence[Target]) -> None:
        wanted = {_key(target) for target in targets if target.kind == kinds.JOB}
        self._forget({key for key in self._members.data if key.startswith(_KEY_PREFIX)} - wanted)

    def _forget(self, keys: set[str]) -> None:
        if recorded := keys & self._members.data.keys():
            self._members.update_data(dict.fromkeys(sorted(recorded)), "the record of its Jobs changes")


def _key(job: Target) -> str:
    return f"{_KEY_PREFIX}{job.namespace}_{job.name}"


def _version(job: Manifest) -> str | None:
    return annotations_of(job).get(JOB_VERSION)


def _removes_itself(job: Manifest) -> bool:
    return dig(job, "spec", "ttlSecondsAfterFinished") is not None
