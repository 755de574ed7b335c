"""Begins and ends a revision in the release's record, and runs its hooks. The objects are applied in between."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...._base import kinds
from ...._base.data import describe, dig, some_of
from ...._base.errors import InputError, SteadyStateError
from ...._base.masking import scrubbed
from ...._engine import Outcome
from ..job import Job
from .comparison import checked
from .hooks import HookRunner
from .planning import ReleasePlan
from .records import History, Record
from .revision import (
    DELETE,
    DEPLOYED,
    FAILED,
    INSTALL,
    ROLLBACK,
    SUPERSEDED,
    UNINSTALLED,
    UNINSTALLING,
    UPGRADE,
    Revision,
    now,
)

_ACTIONS = {INSTALL: "installed", UPGRADE: "upgraded", ROLLBACK: "rolled_back", None: "unchanged"}
_BEGUN = {INSTALL: "Initial install underway", UPGRADE: "Preparing upgrade"}
_ENDED = {INSTALL: "Install complete", UPGRADE: "Upgrade complete"}
_FAILED = {INSTALL: "Release", UPGRADE: "Upgrade", ROLLBACK: "Rollback"}
_SECRET_KEY = re.compile(r"passw|secret|token|key$", re.IGNORECASE)
_SHORTEST_SECRET = 6


class Release:
    """Call `begin`, apply the objects, and call `end`."""

    def __init__(self, job: Job, plan: ReleasePlan, set_id: str) -> None:
        self.plan = plan
        self.failures: list[Outcome] = []
        self._job = job
        self._history = plan.history
        self._set_id = set_id
        self._number = plan.revision.number
        self._has_begun = False

    def begin(self) -> None:
        """Store the revision as pending, and run the hooks that come first."""
        plan, history = self.plan, self._history
        if history.leave_server_side_apply():
            self._note("its record lets Helm go on from this task's objects")
        if not plan.event:
            self._keep_deployed()
            return
        status = f"pending-{plan.event}"
        description = _BEGUN.get(plan.event, plan.revision.release["info"].get("description", ""))
        if plan.is_stored:
            history.update(
                self._number,
                lambda record: (
                    _with_info(record, status=status, description=description)
                    if record.revision.status == FAILED
                    else None
                ),
            )
        else:
            last = history.last()
            first_deployed = last.revision.release["info"].get("first_deployed") if last else None
            times = {"first_deployed": first_deployed or now(), "last_deployed": now()}
            history.create(Record(plan.revision.with_info(status=status, description=description, **times)))
        self._has_begun = True
        self._note(f"revision {self._number} is {_ACTIONS[plan.event].replace('_', ' ')}")
        for number in history.with_status("pending-install", "pending-upgrade", "pending-rollback"):
            if number < self._number:
                self._end_as_failed(number, "a later run took its place")
        self._run_hooks(f"pre-{plan.event}")

    def end(self, failures: Sequence[Outcome]) -> None:
        """`failures` are those of the release's own objects."""
        if not self.plan.event:
            return
        self.failures += failures
        if not self.failures:
            self._run_hooks(f"post-{self.plan.event}")
        if self.failures:
            self._end_as_failed(self._number, some_of([describe(each.target.manifest) for each in self.failures]))
            return
        history = self._history
        earlier = [each for each in history.with_status(DEPLOYED, UNINSTALLING, UNINSTALLED) if each < self._number]
        if not earlier and self.plan.event == UPGRADE:  # Helm then takes the failed revision for the current one.
            earlier = [each for each in history.numbers if each < self._number][-1:]
        for number in earlier:
            history.update(number, lambda record: _with_info(record, status=SUPERSEDED))
        history.trim(spared=[self._number])
        info = {"description": _ENDED[self.plan.event]} if self.plan.event in _ENDED else {}
        history.update(
            self._number,
            lambda record: _with_info(record, status=DEPLOYED, **info) if record.revision.is_pending else None,
        )

    def abandon(self, error: SteadyStateError) -> None:
        """The run has ended early. If even this cannot be stored, the next run finishes the pending revision."""
        if self._has_begun:
            with suppress(SteadyStateError):
                self._end_as_failed(self._number, error.reason)

    def result(self) -> dict[str, Any]:
        plan = self.plan
        action = _ACTIONS[plan.event] if plan.is_stored or plan.event else _ACTIONS[INSTALL]
        return {**plan.revision.summary(), "action": action, "notes": _masked_notes(plan)}

    def _keep_deployed(self) -> None:
        revision = self.plan.revision
        if not self.plan.is_stored:
            times = {"first_deployed": now(), "last_deployed": now()}
            self._history.create(Record(revision.with_info(status=DEPLOYED, description=_ENDED[INSTALL], **times)))
            self._note("its record is written")
        elif revision.status == UNINSTALLING:
            self._history.update(
                self._number, lambda record: replace(_with_info(record, status=DEPLOYED), hooks_done=frozenset())
            )
            self._note("its unfinished uninstall is called off")

    def _run_hooks(self, event: str) -> None:
        record = self._history.read(self._number)
        if record and (failure := HookRunner(self._job, self._history, record, event, self._set_id).run()):
            self.failures.append(failure)

    def _end_as_failed(self, number: int, why: str) -> None:
        def change(record: Record) -> Record | None:
            revision = record.revision
            description = f'{_FAILED[revision.event]} "{revision.name}" failed: {why}'
            return _with_info(record, status=FAILED, description=description) if revision.is_pending else None

        self._history.update(number, change)

    def _note(self, what: str) -> None:
        self._job.report.note_side_effect(f"The release {self.plan.name}: {what}.")


class Uninstall:
    """Call `begin`, delete the objects, and call `end`."""

    def __init__(self, job: Job, history: History, record: Record, set_id: str) -> None:
        self.history = history
        self.revision = record.revision
        self._job = job
        self._set_id = set_id
        self._is_over = record.revision.status == UNINSTALLED  # Helm has kept its history, and no more.

    @property
    def has_hooks(self) -> bool:
        return not self._is_over and any(self.revision.hooks_for(f"{when}-{DELETE}") for when in ("pre", "post"))

    def begin(self) -> Outcome | None:
        """Return the failure of a hook."""
        if self._is_over:
            return None
        self.history.update(
            self.revision.number,
            lambda record: None if record.revision.status == UNINSTALLING else _with_info(record, status=UNINSTALLING),
        )
        self._job.report.note_side_effect(f"The release {self.history.name} is uninstalled.")
        return self._run_hooks(f"pre-{DELETE}")

    def end(self) -> Outcome | None:
        if failure := None if self._is_over else self._run_hooks(f"post-{DELETE}"):
            return failure
        self.history.delete(self.history.numbers)
        self._job.report.note_side_effect(f"The release {self.history.name}: its record is deleted.")
        return None

    def result(self) -> dict[str, Any]:
        return {**self.revision.summary(), "action": "uninstalled", "notes": ""}

    def _run_hooks(self, event: str) -> Outcome | None:
        record = self.history.read(self.revision.number)
        return HookRunner(self._job, self.history, record, event, self._set_id).run() if record else None


def _with_info(record: Record, **info: Any) -> Record:
    return replace(record, revision=record.revision.with_info(**info))


def _masked_notes(plan: ReleasePlan) -> str:
    """Hide the values of the release's Secrets, and each of its values whose key says that it is secret."""
    revision: Revision = plan.revision
    if not (notes := dig(revision.release, "info", "notes", default="")):
        return ""
    given = _secret_values([revision.release.get("config"), revision.release["chart"].get("values")])
    values = {str(number): value for number, value in enumerate(given)}
    secrets = [{"apiVersion": "v1", "kind": "Secret", "metadata": {}, "stringData": values}]
    for document in [*plan.documents, *revision.documents(revision.hook_parts)]:
        if kinds.group_kind(document.manifest) == kinds.SECRET:
            with suppress(InputError):  # A test's Secret may have no name.
                secrets.append(checked(document))
    return scrubbed(str(notes), *secrets)


def _secret_values(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _secret_values(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _secret_values(item, key)
    elif isinstance(value, str) and len(value) >= _SHORTEST_SECRET and _SECRET_KEY.search(key):
        yield value
