"""Brings one object to its desired state, or deletes it, and starts over when someone else gets there first."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from .._cluster.client import Cluster, Write, version_guard
from .._cluster.errors import ApiError
from .._data import Manifest, is_terminating, with_metadata
from .._errors import SteadyStateError
from .compare import Location, differences
from .masking import scrubbed
from .model import UNREAD, Options, Target
from .planner import UNCHANGED, Plan, Planner
from .prerequisites import Prerequisites
from .report import Report

_ATTEMPTS = 8
_POLL = 0.25


class Writer:
    """One object's errand. `apply` and `delete` report the outcome or raise; `live` is then the object as last seen."""

    def __init__(
        self,
        cluster: Cluster,
        options: Options,
        planner: Planner,
        prerequisites: Prerequisites,
        report: Report,
        target: Target,
    ) -> None:
        self._cluster = cluster
        self._options = options
        self._planner = planner
        self._prerequisites = prerequisites
        self._report = report
        self._target = target
        self._live = target.live
        # A write whose answer was lost may have happened. If the next look finds nothing to do, it did.
        self._unconfirmed: Plan | None = None
        self._write = Write(options.field_manager, options.dry_run, self._warn)
        self._dry_run = Write(options.field_manager, True, self._warn)
        self.is_skipped = False

    @property
    def live(self) -> Manifest | None:
        return None if self._live is UNREAD else self._live

    def apply(self) -> None:
        self._until_settled(self._apply)

    def delete(self) -> None:
        self._until_settled(self._delete)

    def _until_settled(self, attempt: Callable[[], Plan]) -> None:
        if self._live is UNREAD:
            self._read(self._cluster.get)
        conflicts = 0
        while True:
            if self._live and (objection := self._target.steward.objection(self._live)):
                self._report.skipped(self._target.manifest, *objection)
                self.is_skipped = True
                return
            try:
                self._record(attempt())
                return
            except ApiError as error:
                conflicts += error.is_stale
                if not (error.is_stale and conflicts < _ATTEMPTS) and not self._prerequisites.is_lagging(
                    self._target, error
                ):
                    raise
                time.sleep(random.uniform(0, 0.02 * 2**conflicts) if error.is_stale else _POLL)
            self._read(self._cluster.get_current)

    def _read(self, get: Callable[..., Manifest | None]) -> None:
        resource = self._prerequisites.readable(self._target)
        self._live = get(resource, self._target.namespace, self._target.name) if resource else None

    def _apply(self) -> Plan:
        target = self._target
        if self._live and is_terminating(self._live):
            if not self._options.wait:
                raise _terminating(self._live, "Run again once it is gone, or set wait=true.")
            if self._options.dry_run:
                return Plan("created", after=target.manifest, verified=False)
            self._wait_until_gone(self._live)
        if self._live is None:
            plan = self._planner.creation(target, self._dry_run)
        elif self._planner.is_settled(target, self._live):
            return UNCHANGED
        else:
            plan = self._planner.update(target, self._live, self._dry_run)
        if plan is not UNCHANGED:
            self._send(plan, partial(self._carry_out, plan))
        return plan

    def _carry_out(self, plan: Plan) -> None:
        resource, body = self._target.resource, plan.body
        if plan.action == "recreated":
            self._recreate(plan)
        elif self._options.dry_run:
            self._live = plan.after
        else:
            if plan.takeover is not None:
                claim = {"managedFields": plan.takeover, "resourceVersion": body["metadata"]["resourceVersion"]}
                body = _following(self._cluster.patch(resource, body, {"metadata": claim}, self._write), body)
            if plan.emptying:
                steps = [version_guard(body), *plan.emptying]
                body = _following(self._cluster.patch(resource, body, steps, self._write), body)
                self._unconfirmed = plan
            self._live = live = self._cluster.apply(resource, body, self._write, self._options.force_conflicts)
            # An emptied map or list takes a second apply, which would otherwise fall to the next run.
            if plan.before and plan.after and _lacks_an_empty_value(live, plan.after):
                self._unconfirmed = plan
                self._live = self._cluster.apply(resource, _following(live, body), self._write)

    def _recreate(self, plan: Plan) -> None:
        old = plan.before or {}
        self._remove(old)
        if self._options.dry_run:
            return
        try:
            self._wait_until_gone(old)
            self._live = self._cluster.apply(self._target.resource, plan.body, self._write)
        except SteadyStateError as error:
            if isinstance(error, ApiError) and error.is_stale:
                self._unconfirmed = plan
            else:
                self._report.changed(
                    "deleted", old, None, msg="It was deleted to be created again; the next run creates it."
                )
            raise

    def _delete(self) -> Plan:
        live = self._live
        if live is None or is_terminating(live):
            return UNCHANGED
        plan = Plan("deleted", before=live)
        return plan if self._send(plan, partial(self._remove, live)) else UNCHANGED

    def _remove(self, live: Manifest) -> bool:
        """Return whether it was this request that deleted the object."""
        try:
            self._cluster.delete(self._target.resource, live, self._write)
        except ApiError as error:
            if error.code != 404:
                raise
            return error.after_lost_answer
        return True

    def _send(self, plan: Plan, write: Callable[[], bool | None]) -> bool | None:
        try:
            return write()
        except ApiError as error:
            if error.after_lost_answer:
                self._unconfirmed = plan
            raise

    def _wait_until_gone(self, old: Manifest) -> None:
        deadline = time.monotonic() + self._options.wait_timeout
        self._read(self._cluster.get_current)
        while self._live and self._live["metadata"].get("uid") == old["metadata"].get("uid"):
            if time.monotonic() > deadline:
                raise _terminating(
                    self._live, f"It was still there after {self._options.wait_timeout:g} s (wait_timeout)."
                )
            time.sleep(_POLL)
            self._read(self._cluster.get_current)

    def _record(self, plan: Plan) -> None:
        plan = (self._unconfirmed or plan) if plan is UNCHANGED else plan
        if plan is UNCHANGED:
            self._report.unchanged()
            return
        with_status = not self._target.resource.has_status
        self._report.changed(plan.action, plan.before, plan.after, plan.verified, plan.msg, with_status)
        if plan.after:
            self._prerequisites.note(self._target, plan.action)

    def _warn(self, text: str) -> None:
        self._report.warn(scrubbed(text, self.live), self._target.manifest)


def _following(written: Manifest, body: Manifest) -> Manifest:
    return with_metadata(body, resourceVersion=written["metadata"]["resourceVersion"])


def _lacks_an_empty_value(live: Manifest, predicted: Manifest) -> bool:
    def is_empty(location: Location) -> bool:
        value: Any = predicted
        for step in location:
            value = value.get(step) if isinstance(value, dict) else value[step]
        return value in ({}, [])

    return any(map(is_empty, differences(live, predicted)))


def _terminating(live: Manifest, advice: str) -> SteadyStateError:
    finalizers = ", ".join(live["metadata"].get("finalizers") or []) or "none"
    return SteadyStateError(
        f"It is being deleted (terminating; finalizers: {finalizers}), so nothing was applied. {advice}", "Terminating"
    )
