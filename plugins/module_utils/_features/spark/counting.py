"""One run: load the ledger, catch up on every scope at once, and save."""

from __future__ import annotations

import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.discovery import NAMESPACES
from ..._cluster.retry import retry_on_conflict
from ..._engine import Report
from .applications import APPLICATIONS
from .exposition import Snapshot
from .ledger import EVERYWHERE, Ledger, Replay, Settings
from .rules import Fault, Known
from .store import KEY, LedgerStore, Overtaken, Stored
from .watching import Source, sources_of

_ATTEMPTS = 20
# Each watch idles for a second, so they all run side by side.
_MAX_WATCHES = 512
_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"{APPLICATIONS.plural}.{APPLICATIONS.group}"},
}


class Counting:
    def __init__(self, store: LedgerStore, settings: Settings, report: Report) -> None:
        self._store = store
        self._settings = settings
        self._report = report
        self._sources = sources_of(store.cluster, settings)
        self._replays: dict[Source, Replay] = {}
        self._failures: dict[Source, SteadyStateError] = {}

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
        still_serve = (source.tally_in(ledger).can_take(source.scope, each) for source, each in self._replays.items())
        if not self._replays or not all(still_serve):
            self._fetch(ledger)
        faults = []
        for source, replay in self._replays.items():
            faults += source.tally_in(ledger).take(source.scope, replay)
        text = ledger.encode()
        if text != stored.text:
            self._store.save(stored.live, text)
        self._record(before, self._readable(ledger), faults)
        if warning := self._store.size_warning(text):
            self._report.warn(warning)
        return Snapshot.of(self._store.title, ledger, text)

    def _fetch(self, ledger: Ledger) -> None:
        with ThreadPoolExecutor(_MAX_WATCHES) as pool:
            futures = {
                source: pool.submit(source.since, source.tally_in(ledger).watches[source.scope])
                for source in self._sources
            }
        self._replays, self._failures = {}, {}
        for source, future in futures.items():
            try:
                self._replays[source] = future.result()
            except SteadyStateError as error:
                self._failures[source] = error
        if not self._replays:
            raise next(iter(self._failures.values()))

    def _record(self, before: Manifest | None, after: Manifest, faults: list[Fault]) -> None:
        if before == after:
            self._report.unchanged()
        else:
            self._report.changed("updated" if before else "created", before and self._as_read(before), after)
        for source, replay in self._replays.items():
            if replay.has_gap:
                self._report.warn(source.gap_warning)
        for fault in faults:
            self._report.failed(fault.about, SteadyStateError(fault.message, Reason.INVALID))
        # Each gets one row: a namespace in which neither kind may be read, and a kind that is served in none.
        rows: dict[str | None, SteadyStateError] = {}
        for source, error in self._failures.items():
            rows.setdefault(None if error.reason is Reason.KIND_NOT_SERVED else source.scope, error)
        for scope, error in rows.items():
            self._report.failed(NAMESPACES.blank(None, scope) if scope else _CRD, error)

    def _as_read(self, config_map: Manifest) -> Manifest:
        return {**self._store.blank, "data": config_map.get("data") or {}}

    def _readable(self, ledger: Ledger) -> Manifest:
        """Return the ConfigMap as `--diff` shows it: the series line by line, with no cursor and no UID."""
        scopes = ["all" if scope == EVERYWHERE else scope for scope in ledger.settings.scopes]
        lines = [
            f"namespaces: {', '.join(scopes)}",
            f"selector: {ledger.settings.selector}",
            f"executors: {_by_state(ledger.executors.remembered)}",
            f"applications: {_by_state(ledger.applications.remembered) if ledger.settings.applications else 'off'}",
            f"digest: {hashlib.sha256(ledger.encode(with_cursors=False).encode()).hexdigest()[:12]}",
            f"gaps: {ledger.gaps}",
        ]
        counted = [each for each in ledger.application_samples() if each["value"] and "le" not in each["labels"]]
        for sample in [*ledger.samples(), *counted]:
            labels = ",".join(f'{name}="{value}"' for name, value in sample["labels"].items())
            lines.append(f"{sample['name']}{{{labels}}} {sample['value']}")
        return {**self._store.blank, "data": {KEY: "\n".join(lines) + "\n"}}


def _by_state(remembered: list[Known]) -> str:
    states = Counter(known.state for known in remembered)
    return ", ".join(f"{count} {state.lower()}" for state, count in sorted(states.items())) or "none"
