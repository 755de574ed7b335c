"""One run: load the ledger, catch up on every scope at once, and save."""

from __future__ import annotations

import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._cluster.discovery import NAMESPACES
from ..._cluster.retry import retry_on_conflict
from ..._engine import Report
from .exposition import Snapshot
from .ledger import EVERYWHERE, Ledger, Replay, Settings
from .store import KEY, LedgerStore, Overtaken, Stored
from .watching import Executors

_ATTEMPTS = 20
# Each watch idles for a second, so they all run side by side.
_MAX_WATCHES = 512


class Counting:
    def __init__(self, store: LedgerStore, settings: Settings, report: Report) -> None:
        self._store = store
        self._settings = settings
        self._report = report
        self._sources = {scope: Executors(store.cluster, settings.naming, scope) for scope in settings.scopes}
        self._replays: dict[str, Replay] = {}
        self._failures: dict[str, SteadyStateError] = {}

    @property
    def new_gaps(self) -> int:
        return sum(replay.has_gap for replay in self._replays.values())

    def run(self) -> Snapshot:
        """Return what was saved. A namespace that cannot be read is reported as failed, and the others go on."""
        return retry_on_conflict(
            lambda is_retry: self._advance(self._store.load(after_conflict=is_retry)),
            _ATTEMPTS,
            should_retry=lambda error: isinstance(error, Overtaken),
        )

    def _advance(self, stored: Stored) -> Snapshot:
        before = self._readable(stored.ledger) if stored.ledger else stored.live
        ledger = self._store.to_continue(stored, self._settings, self._report.warn)
        # After a conflict the events already fetched still serve: those that the winner counted are passed over.
        if not self._replays or not all(ledger.can_take(*entry) for entry in self._replays.items()):
            self._fetch(ledger)
        for scope, replay in self._replays.items():
            ledger.take(scope, replay)
        text = ledger.encode()
        if text != stored.text:
            self._store.save(stored.live, text)
        self._record(before, self._readable(ledger))
        if warning := self._store.size_warning(text):
            self._report.warn(warning)
        return Snapshot.of(self._store.title, ledger, text)

    def _fetch(self, ledger: Ledger) -> None:
        with ThreadPoolExecutor(_MAX_WATCHES) as pool:
            futures = {
                scope: pool.submit(source.since, ledger.watches[scope]) for scope, source in self._sources.items()
            }
        self._replays, self._failures = {}, {}
        for scope, future in futures.items():
            try:
                self._replays[scope] = future.result()
            except SteadyStateError as error:
                self._failures[scope] = error
        if not self._replays:
            raise next(iter(self._failures.values()))

    def _record(self, before: Manifest | None, after: Manifest) -> None:
        if before == after:
            self._report.unchanged()
        else:
            self._report.changed("updated" if before else "created", before and self._as_read(before), after)
        for scope, replay in self._replays.items():
            if replay.has_gap:
                self._report.warn(self._sources[scope].gap_warning)
        for scope, error in self._failures.items():
            self._report.failed(NAMESPACES.blank(None, scope), error)

    def _as_read(self, config_map: Manifest) -> Manifest:
        return {**self._store.blank, "data": config_map.get("data") or {}}

    def _readable(self, ledger: Ledger) -> Manifest:
        """Return the ConfigMap as `--diff` shows it: the series line by line, with no cursor and no UID."""
        states = Counter(executor.state for watch in ledger.watches.values() for executor in watch.pods.values())
        remembered = ", ".join(f"{count} {state.lower()}" for state, count in sorted(states.items()))
        scopes = ["all" if scope == EVERYWHERE else scope for scope in ledger.settings.scopes]
        lines = [
            f"namespaces: {', '.join(scopes)}",
            f"executors: {remembered or 'none'}",
            f"digest: {hashlib.sha256(ledger.encode(with_cursors=False).encode()).hexdigest()[:12]}",
            f"gaps: {ledger.gaps}",
        ]
        for sample in ledger.samples():
            labels = ",".join(f'{name}="{value}"' for name, value in sample["labels"].items())
            lines.append(f"{sample['name']}{{{labels}}} {sample['value']}")
        return {**self._store.blank, "data": {KEY: "\n".join(lines) + "\n"}}
