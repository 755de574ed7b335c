"""One run of a controller, in a process of its own.

The run then holds up no admission request, and its memory, with every Secret that it read, goes when it ends. It asks
the daemon before each request, so it keeps to the daemon's rate limit, and cannot outlive the daemon or its lease.
"""

from __future__ import annotations

import gc
import os
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ....module_utils._base.errors import SteadyStateError
from ....module_utils._base.memo import Memo
from ....module_utils._base.reasons import AnyReason, Reason
from ....module_utils._cluster.client import Cluster
from ....module_utils._cluster.errors import KindNotServed
from ....module_utils._cluster.ratelimit import RateLimiter
from ....module_utils._cluster.settings import resolve
from ....module_utils._cluster.transport import Request
from ....module_utils._controller.context import Context
from ....module_utils._controller.controller import Arguments
from ....module_utils._engine import LATE_MODULES, Report
from .fork_server import ForkServer
from .interests import Interests, Watched
from .kept_lists import KeptList, packed, unpacked
from .reads import NeedsFreshLists, RecordingCluster
from .settings import controller_named, module_of

_PROCESSES = ForkServer()
_POLL_SECONDS = 0.1
_NICENESS = 5


class Order(NamedTuple):
    """What a run is to do."""

    name: str
    arguments: Mapping[str, Any]
    kept: Mapping[Watched, KeptList]
    memo: bytes  # as an earlier run has packed it, or empty


class ProcessFailed(SteadyStateError):
    """The fault is this replica's own, so another may do better."""


@dataclass
class Outcome:
    result: Mapping[str, Any] = field(default_factory=dict)  # `summary` and `changes`, as a module returns them
    details: Mapping[str, Any] = field(default_factory=dict)  # what else its module would return
    failures: Sequence[
        Mapping[str, Any]
    ] = ()  # the failed rows of `changes`, but for those that are their authors' fault
    warnings: Sequence[str] = ()
    error: tuple[str, AnyReason] | None = None  # the message and the reason of what ended the run early
    interests: Interests = field(default_factory=dict)
    versions: set[tuple[str, str]] = field(default_factory=set)
    served: Mapping[str, Sequence[str]] = field(default_factory=dict)
    is_unfinished: bool = False
    kept: Mapping[Watched, KeptList] = field(default_factory=dict)
    memo: bytes = b""
    needs_fresh_lists: bool = False  # It stopped short of a delete.

    @property
    def is_skipped(self) -> bool:
        return self.error is not None and self.error[1] == KindNotServed.reason


def run_apart(
    order: Order, cluster: Cluster, may_go_on: Callable[[], bool], on_progress: Callable[[], None]
) -> Outcome | None:
    """Return None if the run was cut off because `may_go_on` turned false. The next one finishes it."""
    kubeconfig = cluster.transport.as_kubeconfig()
    try:
        child = _PROCESSES.fork(_main, [module_of(order.name), *LATE_MODULES])
    except OSError as error:
        raise ProcessFailed(f"Its process could not be started: {error}") from None
    try:
        with suppress(EOFError, OSError):
            child.pipe.send((order, kubeconfig))
            return _serve(child.pipe, cluster, may_go_on, on_progress)
    finally:
        code = child.end()
    raise ProcessFailed(f"Its process ended with the code {code}.")


def _serve(
    pipe: Connection, cluster: Cluster, may_go_on: Callable[[], bool], on_progress: Callable[[], None]
) -> Outcome | None:
    transport = cluster.transport
    while may_go_on():
        if not pipe.poll(_POLL_SECONDS):
            continue
        message = pipe.recv()
        on_progress()
        if isinstance(message, Outcome):
            return message
        if message is None:
            if limiter := transport.limiter:
                limiter.acquire()
            if may_go_on():
                pipe.send(None)
        elif transport.on_answer:
            method, resource, seconds = message
            transport.on_answer(Request(method, "", resource=resource), seconds)
    return None


class _Permits(RateLimiter):
    """Takes the place of the run's own rate limiter."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(1, 1)
        self._pipe = pipe

    def acquire(self) -> None:
        with self._lock:
            try:
                self._pipe.send(None)
                self._pipe.recv()
            except (EOFError, OSError):
                os._exit(1)

    def tell(self, message: object) -> None:
        with self._lock, suppress(OSError):
            self._pipe.send(message)


def _main(pipe: Connection) -> None:
    os.nice(_NICENESS)
    gc.disable()  # manifests have no cycles, and the process is short-lived
    order, kubeconfig = pipe.recv()
    permits = _Permits(pipe)
    permits.tell(_outcome(order, kubeconfig, permits))


def _outcome(order: Order, kubeconfig: Mapping[str, Any], permits: _Permits) -> Outcome:
    report = Report()
    is_unfinished = threading.Event()
    outcome = Outcome()
    controller = controller_named(order.name)
    try:
        settings = controller.parse(Arguments(order.arguments, (), lambda text: None))  # it has warned at the start
        cluster = RecordingCluster(
            resolve({"kubeconfig": kubeconfig}, {}), report.warn, controller.kept_kinds, order.kept
        )
        cluster.transport.limiter = permits
        cluster.transport.on_answer = lambda request, seconds: permits.tell((request.method, request.resource, seconds))
        try:
            memo = Memo(unpacked(order.memo) if order.memo else {})
            context = Context(
                lambda: cluster, report, False, settings.namespaces, run_again=is_unfinished.set, memo=memo
            )
            outcome.details = controller.run(context, settings) or {}
            outcome.kept, outcome.memo = cluster.kept, packed(memo.used)
        finally:
            outcome.interests = cluster.reads.interests(settings.namespaces)
            outcome.versions, outcome.served = cluster.reads.versions, cluster.discovery.answers()
    except NeedsFreshLists:
        outcome.needs_fresh_lists = True
    except SteadyStateError as error:
        outcome.error = str(error), error.reason
    except Exception as error:  # noqa: BLE001 - a traceback could quote a Secret, so only its place is told
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} at {place.filename}:{place.lineno}. Please report this."
        outcome.error = message, Reason.FAILED
    outcome.result, outcome.warnings, outcome.is_unfinished = (
        report.as_result(),
        report.warnings,
        is_unfinished.is_set(),
    )
    failed = (row for row in outcome.result["changes"] if row["action"] == "failed")
    outcome.failures = [row for row in failed if not controller.is_authors_fault(row)]
    return outcome
