"""The engine's methods. The code that writes, deletes and waits is loaded when an object first needs it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base import kinds
from .._base.data import Manifest
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .guards import Cause
from .hooks import WriteHook
from .model import UNREAD, Holdings, Options, Target
from .outcomes import Outcome, Outcomes
from .plan.settled import is_settled
from .report.journal import Journal
from .report.report import Report

if TYPE_CHECKING:
    from .wait.waiter import Check
    from .worker import Worker
    from .write.editor import Change


class Engine:
    """Safe to share between threads. Only what ends the whole run, such as a server that is gone, is raised.

    Each outcome goes to the report too. With no report the caller decides what to record, by `Report.record`.
    """

    def __init__(
        self,
        cluster: Cluster,
        options: Options,
        report: Report | None = None,
        hooks: Sequence[WriteHook] = (),
        holdings: Holdings | None = None,
    ) -> None:
        self._cluster = cluster
        self._options = options
        self._hooks = hooks
        self._holdings = holdings
        self._journal = Journal(report, has_failures=bool(holdings and holdings.is_incomplete))
        self._lock = threading.Lock()
        # Hooks, holdings and the Operator SDK's marks concern objects that need nothing, too.
        self._sees_each_alone = not (hooks or holdings or cluster.operator_resource)
        self._made_worker = None if self._sees_each_alone else self._new_worker()

    def apply(self, targets: Sequence[Target], keep: bool = False) -> Outcomes:
        """Make the objects match their manifests. With `keep`, each outcome has the resulting object."""
        if keep or not self._sees_each_alone or any(target.phase is not None for target in targets):
            applied = self._worker.apply(targets, keep)
            return self._journal.take(targets, applied if keep else ())
        due = []
        for target in targets:
            if self._needs_nothing(target):
                self._journal.unchanged(target)
            else:
                due.append(target)
        if due:
            self._worker.apply(due, keep)
        return self._journal.take(targets)

    def edit(
        self,
        resource: Resource,
        live: Manifest,
        change: Change,
        *,
        subresource: str = "",
        selector: str = "",
        may_retry: bool = True,
    ) -> Outcome:
        """Send what `change` gives for the object, on the condition that it is still as it was read.

        After a conflict it is read again, through `selector` if it was listed by one, and `change` is asked again.
        The outcome has the object as it then is, or None if it is gone or the edit failed.
        """
        return self._worker.edit(Target(resource, live, live), change, subresource, selector, may_retry)

    def delete(
        self, targets: Sequence[Target], cause: Cause, *, pruned: Sequence[Target] = (), wait: bool = False
    ) -> Outcomes:
        """Delete objects through the gate, whose guards go by the cause. `pruned` ones go in the same order."""
        if self._sees_each_alone and not (targets or pruned):
            return Outcomes([], {})
        return self._worker.delete(targets, cause, pruned, wait)

    def evict(self, pod: Manifest, *, honour_budgets: bool) -> Outcome:
        """End a pod so that its controller makes a new one. A budget's refusal is the outcome's error."""
        return self._worker.evict(pod, honour_budgets)

    def wait(self, targets: Sequence[Target], until: Check | None = None) -> Outcomes:
        """Watch objects that have had their outcome until they are ready, or `until` finds nothing pending.

        Each outcome has the object as it was last seen, and for one that did not get there an error with the cause.
        """
        return self._worker.wait(targets, until)

    def read(self, targets: Sequence[Target]) -> Outcomes:
        """Each outcome has the object, or the error with which reading it failed. Only a failure is reported."""
        return self._journal.take(targets, self._worker.read(targets))

    def foresee(self, target: Target, cause: Cause | None = None) -> Outcome:
        """Say what `apply` would do with the object, or with a cause what the guards say of deleting it.

        It sends at most dry runs, and reports nothing.
        """
        return self._worker.foresee(target, cause)

    def store(self, resource: Resource, record: Manifest) -> Manifest:
        """Apply a record of the task's own, such as a set's parent. It gets no row, and a failure is raised.

        Check mode cannot ask the server while the namespace is yet to come, or a departing webhook yet to go.
        """
        return self._worker.store(resource, record)

    def _needs_nothing(self, target: Target) -> bool:
        live = target.live
        is_awaited = target.kind == kinds.CRD or target.wait_for or target.options(self._options).wait
        if live is UNREAD or live is None or is_awaited or target.serves_webhook:
            return False
        return not target.policy.skip_reason(live) and is_settled(target, live, self._options)

    @property
    def _worker(self) -> Worker:
        with self._lock:
            self._made_worker = self._made_worker or self._new_worker()
        return self._made_worker

    def _new_worker(self) -> Worker:
        from .worker import Worker

        return Worker(self._cluster, self._options, self._journal, self._hooks, self._holdings)
