"""Takes all rollouts forward together, within one time limit, so that no parent holds up another."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

from ...._base.data import describe
from ...._base.reasons import Reason
from ...._controller.context import Context
from ...._controller.index import Index, Query
from ...._controller.watching import Watcher
from ...._engine import MAX_SINGLE_GETS, Causes
from .child_objects import ChildWriter
from .failures import failing_alone
from .rollout import Rollout

# However many events come, two looks are this far apart, since each one lists.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_LONGEST_SILENCE = 10.0  # A proxy may buffer a watch's events.
_MOST_EXPLAINED = 20  # each costs a request
_FIRST_CAUSES = 3.0  # Pods that start this quickly need no explanation.


def advance(rollouts: Sequence[Rollout], writer: ChildWriter, index: Index) -> None:
    """Take each rollout as far as it goes without waiting."""
    while rollouts := [each for each in rollouts if each.is_active]:
        due = {}
        for rollout in rollouts:
            with failing_alone(rollout.fail):
                due[rollout.desired] = rollout.due(index)
        applied = writer.apply(due, index)
        moving = []
        for rollout in rollouts:
            if rollout.desired in applied:
                rollout.take(applied[rollout.desired])
            with failing_alone(rollout.fail):
                if rollout.is_active and rollout.advance(index):
                    moving.append(rollout)
        rollouts = moving


def wait(
    context: Context,
    rollouts: Sequence[Rollout],
    writer: ChildWriter,
    queries: Mapping[str, Query],
    deadline: float,
    announce: Callable[[Rollout], None],
) -> None:
    """Look again whenever a watch shows a change. `announce` hears once of each changed parent that is waited for."""
    announced: set[Rollout] = set()
    shown: dict[Rollout, str] = {}
    next_causes = time.monotonic() + _FIRST_CAUSES
    pause = _FIRST_PAUSE
    index = None
    with closing(Watcher()) as watcher:
        while (waiting := _waiting(rollouts)) and time.monotonic() < deadline:
            for rollout in waiting:
                if rollout.progress.has_changed and rollout not in announced:
                    announced.add(rollout)
                    with failing_alone(rollout.fail):
                        announce(rollout)
            time.sleep(min(pause, _seconds_until(deadline)))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            must_poll = any(each.progress.unready and each.progress.unready.ends_unseen for each in waiting)
            if index and not must_poll and time.monotonic() < deadline:
                watcher.wait_for_change(index, min(_LONGEST_SILENCE, _seconds_until(deadline)))
            index = _look_again(context, waiting, queries)
            advance(waiting, writer, index)
            if next_causes <= time.monotonic() < deadline:
                _show_causes(context, waiting, shown)
                next_causes = time.monotonic() + _LONGEST_SILENCE


def conclude(context: Context, rollouts: Sequence[Rollout]) -> None:
    """Look for the causes of what is stuck, and report the workloads whose turn has not come."""
    causes = Causes(context.cluster)
    for rollout in _suspects(rollouts):
        rollout.progress = rollout.explained(causes)
    for rollout in rollouts:
        why = str(rollout.progress.failure or rollout.progress.waits_for).rstrip(".")
        for target in rollout.held_back:
            context.report.skipped(target.manifest, Reason.NOT_STARTED, f"It was not applied: {why}.", warn=False)


def _show_causes(context: Context, rollouts: Sequence[Rollout], shown: dict[Rollout, str]) -> None:
    causes = Causes(context.cluster)
    for rollout in _suspects(rollouts):
        why = rollout.explained(causes).waits_for
        if why != shown.get(rollout):
            shown[rollout] = why
            context.report.progress(f"{describe(rollout.desired.parent.manifest)}: {why}.")


def _suspects(rollouts: Sequence[Rollout]) -> list[Rollout]:
    stuck = [each for each in _waiting(rollouts) if each.progress.unready and each.progress.unready.suspect]
    return stuck[:_MOST_EXPLAINED]


def _waiting(rollouts: Sequence[Rollout]) -> list[Rollout]:
    return [each for each in rollouts if each.is_active and each.progress.waits_for]


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _look_again(context: Context, rollouts: Sequence[Rollout], queries: Mapping[str, Query]) -> Index:
    namespaces = sorted({each.desired.parent.namespace for each in rollouts})
    lists_each = context.namespaces or len(namespaces) <= MAX_SINGLE_GETS
    index = Index(context.cluster, namespaces if lists_each else (), queries)
    for rollout in rollouts:
        parent = rollout.desired.parent
        with failing_alone(rollout.fail):
            resource = context.cluster.resource(parent.manifest["apiVersion"], parent.kind)
            rollout.look_again(index.get(resource, parent.namespace, parent.name), index)
    return index
