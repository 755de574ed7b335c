"""Counts Spark's executors and applications as they change, into the module's ledger.

The ledger's conditional write, and not the lease, is what keeps counts exact: counts and cursors are saved together,
so whoever continues replays just what was not saved.
"""

from __future__ import annotations

import logging
import threading
import time
from functools import partial

from ...module_utils._base.data import describe
from ...module_utils._base.errors import SteadyStateError
from ...module_utils._base.reasons import Reason
from ...module_utils._features.spark.exposition import Snapshot
from ...module_utils._features.spark.ledger import LedgerError, Replay, Settings
from ...module_utils._features.spark.store import LedgerStore, Overtaken
from ...module_utils._features.spark.watching import Source, sources_of
from . import metrics
from .election import Election
from .health import Duty
from .retrying import BackOff, in_background, keep_watching
from .watch_slots import WatchSlots

log = logging.getLogger(__name__)

CONTROLLER = "spark_executor_metrics"
# The server sends a bookmark as a watch ends. Together these keep a saved cursor young enough for the next leader.
_WATCH_SECONDS = 20
_CURSOR_SECONDS = 10
# Every save is a new copy in etcd, so a large ledger is saved less often than once a second.
_BYTES_A_SECOND = 100_000
_TICK = 0.1
# A source that finds no room for a watch replays its events from time to time, as the module does.
_POLL_SECONDS = 5
_POLLS_AT_ONCE = threading.Semaphore(16)


class Term:
    """One reading of the ledger, carried forward until the lead is lost or someone else writes it."""

    def __init__(self, store: LedgerStore, settings: Settings, slots: WatchSlots) -> None:
        stored = store.load()
        self._slots = slots
        self._store = store
        self._live, self._text = stored.live, stored.text
        self._ledger = store.to_continue(stored, settings, log.warning)
        self._lock = threading.Lock()
        sources = sources_of(store.cluster, settings)
        self._behind = set(sources)
        self._readable = set(sources)
        self._has_read = False
        self._has_news = False
        self._saved_at = 0.0
        self.snapshot = Snapshot.of(store.title, self._ledger, self._text) if self._ledger is stored.ledger else None
        self.is_synced = False
        self.over = threading.Event()
        for source in sources:
            kind = "executors" if source.has_executors else "applications"
            back_off = BackOff(CONTROLLER, f"Watching the {kind} of {source.place}")
            follow = partial(self._follow, source, back_off)
            in_background(partial(keep_watching, follow, back_off, self.over), f"{kind}-{source.scope}")

    @property
    def is_due(self) -> bool:
        pause = max(1, len(self._text) / _BYTES_A_SECOND) if self._has_news else _CURSOR_SECONDS
        return (self._has_news or self.is_synced) and time.monotonic() - self._saved_at >= pause

    @property
    def reads_executors(self) -> bool:
        """Whether any of their sources has not failed."""
        with self._lock:
            return any(source.has_executors for source in self._readable)

    def save(self) -> None:
        """Only what is saved is published."""
        with self._lock:
            if not self._has_read:
                return
            text, is_synced, self._has_news = self._ledger.encode(), not self._behind, False
            snapshot = Snapshot.of(self._store.title, self._ledger, text)
            watches = [*self._ledger.executors.watches.values(), *self._ledger.applications.watches.values()]
            metrics.OBJECTS.labels(CONTROLLER).set(sum(len(watch.objects) for watch in watches))
        if text != self._text:
            try:
                self._live = self._store.save(self._live, text)
            except SteadyStateError:
                self._has_news = True
                raise
        if (warning := self._store.size_warning(text)) and not (
            self.snapshot and self.snapshot.usage == snapshot.usage
        ):
            log.warning("%s", warning)
        self._text, self._saved_at, self.snapshot, self.is_synced = text, time.monotonic(), snapshot, is_synced

    def _follow(self, source: Source, back_off: BackOff) -> None:
        if not self._slots.take():
            with _POLLS_AT_ONCE:
                if not self.over.is_set():
                    self._catch_up(source, back_off)
            self.over.wait(_POLL_SECONDS)
            return
        try:
            self._catch_up(source, back_off)
            self._watch(source)
        finally:
            self._slots.give_back()

    def _catch_up(self, source: Source, back_off: BackOff) -> None:
        watch = source.tally_in(self._ledger).watches[source.scope]  # only this thread changes it
        try:
            replay = source.since(watch)
        except SteadyStateError:
            with self._lock:
                self._readable.discard(source)
                if not source.has_executors:
                    # A missing CRD must not keep the replica from being ready, and so from admitting pods.
                    self._behind.discard(source)
                    self._has_news = True
            raise
        with self._lock:
            self._has_news |= source in self._behind or bool(replay.events) or replay.listed is not None
            self._take(source, replay)
            self._behind.discard(source)
            self._readable.add(source)
            self._has_read = True
        if replay.has_gap and not self.over.is_set():
            log.warning("%s", source.gap_warning)
        back_off.reset()

    def _watch(self, source: Source) -> None:
        watch = source.tally_in(self._ledger).watches[source.scope]
        for version, event in source.follow(watch.cursor or 0, _WATCH_SECONDS, lambda: not self.over.is_set()):
            with self._lock:
                # Most events, such as a container's restart, change nothing that is remembered.
                self._has_news |= bool(event and (event.deleted or watch.objects.get(event.uid) != event.known))
                self._take(source, Replay(watch.cursor, version, [(version, event)] if event else []))

    def _take(self, source: Source, replay: Replay) -> None:
        for fault in source.tally_in(self._ledger).take(source.scope, replay):
            metrics.ERRORS.labels(CONTROLLER, Reason.INVALID).inc()
            log.warning("%s: %s", describe(fault.about), fault.message)


class SparkCounter:
    def __init__(
        self, store: LedgerStore, settings: Settings, election: Election | None, slots: WatchSlots, patience: float
    ) -> None:
        self.duty = Duty("Counting Spark's jobs", patience)
        self._slots = slots
        self._store = store
        self._settings = settings
        self._election = election
        self._back_off = BackOff(CONTROLLER, f"Keeping the ledger {store.title}")
        self._snapshot: Snapshot | None = None
        self._was_synced = False

    @property
    def is_ready(self) -> bool:
        return self._was_synced or bool(self._election and self._election.is_follower)

    def exposition(self) -> bytes:
        """Only the leader has Spark's series, so that a sum over replicas is right."""
        snapshot = self._snapshot
        return snapshot.exposition() if snapshot and self._leads else b""

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_TICK):
            if not self._leads:
                self._snapshot = None
                metrics.OBJECTS.labels(CONTROLLER).set(0)
                self.duty.is_well()
                continue
            self.duty.is_at_work()
            try:
                self._count(Term(self._store, self._settings, self._slots), stop)
            except Overtaken as error:
                metrics.ERRORS.labels(CONTROLLER, error.reason).inc()
                log.info("Someone else wrote the ledger %s. Counting goes on from theirs.", self._store.title)
            except SteadyStateError as error:
                self._snapshot = None
                self.duty.failed()
                stop.wait(self._back_off.failed(error))

    @property
    def _leads(self) -> bool:
        return self._election is None or self._election.is_leader

    def _count(self, term: Term, stop: threading.Event) -> None:
        retry_at = 0.0
        try:
            while self._leads:
                is_last = stop.is_set()
                if is_last or (term.is_due and time.monotonic() >= retry_at):
                    retry_at = time.monotonic() + self._save(term)
                if not term.reads_executors:
                    self.duty.failed()
                self.duty.is_at_work()
                self._snapshot = term.snapshot
                self._was_synced |= term.is_synced
                if is_last:
                    return
                stop.wait(_TICK)
            log.warning("This replica no longer leads, and stops counting.")
        finally:
            term.over.set()

    def _save(self, term: Term) -> float:
        """Return how long to wait before another try. The watches go on meanwhile, and nothing is lost."""
        try:
            term.save()
        except (Overtaken, LedgerError):
            raise
        except SteadyStateError as error:
            self.duty.failed()
            return self._back_off.failed(error)
        self._back_off.reset()
        if term.reads_executors:
            self.duty.is_well()
        return 0
