"""Polls objects, in bulk, until they are ready or gone."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from .._cluster.client import Cluster
from .._cluster.discovery import PODS
from .._cluster.errors import ApiError
from .._data import Manifest, dig
from .._errors import SteadyStateError
from . import kinds
from .crds import served_by
from .model import UNREAD, Options, Target
from .observe import Observer, grouped
from .readiness import Pending, pending
from .report import Report

Verdict = Callable[[Target], "Pending | None"]
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


class Waiter:
    """Each method takes targets with their last known `live`, and reports as failed those that do not get there."""

    def __init__(self, cluster: Cluster, options: Options, report: Report) -> None:
        self._cluster = cluster
        self._options = options
        self._report = report
        self._observer = Observer(cluster, confined=bool(options.namespaces))

    def until_ready(self, targets: Sequence[Target]) -> list[Target]:
        """Return the targets as they were last seen."""
        return self._poll(
            targets, lambda target: pending(target.live) if target.live else Pending("it has vanished", True), "ready"
        )

    def until_gone(self, targets: Sequence[Target]) -> None:
        def verdict(target: Target) -> Pending | None:
            if not target.live or target.live["metadata"].get("uid") != uids[target.identity]:
                return None
            return Pending(
                f"its finalizers are: {', '.join(target.live['metadata'].get('finalizers') or []) or 'none'}"
            )

        uids = {target.identity: dig(target.live, "metadata", "uid") for target in targets}
        self._poll(targets, verdict, "gone")

    def until_served(self, crds: Sequence[Target]) -> None:
        def verdict(target: Target) -> Pending | None:
            if not target.live:
                return Pending("it has vanished", is_final=True)
            if waiting := pending(target.live):
                return waiting
            wanted = served_by(target.manifest)
            if all(self._cluster.discovery.find(resource.api_version, resource.kind) for resource in wanted):
                return None
            self._cluster.discovery.forget()
            return Pending("discovery does not list its kind")

        self._poll(crds, verdict, "served")

    def _poll(self, targets: Sequence[Target], verdict: Verdict, goal: str) -> list[Target]:
        deadline, pause = time.monotonic() + self._options.wait_timeout, _FIRST_PAUSE
        finished: list[Target] = []
        while True:
            is_late = time.monotonic() >= deadline
            waiting = []
            for target in targets:
                state = verdict(target)
                if state and not state.is_final and not is_late:
                    waiting.append(target)
                    continue
                finished.append(target)
                if state:
                    self._fail(target, state, goal)
            if not waiting:
                return finished
            time.sleep(max(0, min(pause, deadline - time.monotonic())))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            targets = list(self._read_again(waiting))

    def _read_again(self, targets: Sequence[Target]) -> Iterator[Target]:
        for resource, group in grouped(
            [replace(target, live=UNREAD) for target in targets], lambda target: target.resource
        ).items():
            for target in self._observer.observe(resource, group):
                is_unread = target.live is UNREAD
                yield (
                    replace(target, live=self._cluster.get_current(resource, target.namespace, target.name))
                    if is_unread
                    else target
                )

    def _fail(self, target: Target, state: Pending, goal: str) -> None:
        why = state.why + (self._first_unready_pod(target.live) if target.live and goal == "ready" else "")
        if state.is_final:
            error = SteadyStateError(f"It will not become {goal}: {why}.", "NotReady")
        else:
            error = SteadyStateError(
                f"Timed out: not {goal} after {self._options.wait_timeout:g} s (wait_timeout): {why}.", "Timeout"
            )
        self._report.failed(target.manifest, error, target.live)

    def _first_unready_pod(self, workload: Manifest) -> str:
        labels = dig(workload, "spec", "selector", "matchLabels")
        if labels and kinds.group_kind(workload) in kinds.POD_SPECS:
            selector = ",".join(f"{key}={value}" for key, value in labels.items())  # the server has validated both
            with suppress(ApiError):  # a hint is not worth asking for the right to list pods
                for pod in next(self._cluster.pages(PODS, workload["metadata"]["namespace"], selector)).items:
                    if state := pending(pod):
                        return f"; pod {pod['metadata']['name']}: {state.why}"
        return ""
