"""The counts and watch positions that are kept between runs. docs/details/spark-metrics.md has the stored format."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.scope import scopes_of
from .rules import RUNNING, STATES, Event, Executor, Naming, Remembered, Series, Values

FORMAT = 1
MAX_BYTES = 2**20  # what a ConfigMap holds
EVERYWHERE = "*"


class LedgerError(SteadyStateError):
    reason = Reason.LEDGER_DAMAGED


@dataclass(frozen=True)
class Settings:
    naming: Naming
    scopes: tuple[str, ...]  # one for each watch: a namespace, or EVERYWHERE

    @classmethod
    def of(cls, naming: Naming, namespaces: Sequence[str]) -> Settings:
        return cls(naming, tuple(scope or EVERYWHERE for scope in scopes_of(sorted(namespaces))))


@dataclass
class Watch:
    cursor: int | None = None  # None until the first list
    pods: Remembered = field(default_factory=dict)


@dataclass(frozen=True)
class Replay:
    """What happened in one scope between two resource versions."""

    start: int | None
    end: int
    events: Sequence[tuple[int, Event]] = ()
    listed: Sequence[Event] | None = None  # The pods at `end`, if they had to be listed.

    @property
    def has_gap(self) -> bool:
        return self.start is not None and self.listed is not None


@dataclass
class Ledger:
    settings: Settings
    watches: dict[str, Watch]
    series: Series = field(default_factory=Series)
    gaps: int = 0

    @classmethod
    def empty(cls, settings: Settings) -> Ledger:
        return cls(settings, {scope: Watch() for scope in settings.scopes})

    def can_take(self, scope: str, replay: Replay) -> bool:
        """Whether a replay that was fetched for an earlier state of the ledger also continues this one."""
        cursor = self.watches[scope].cursor
        if replay.listed is not None or cursor is None or replay.start is None:
            return False
        return replay.start <= cursor

    def take(self, scope: str, replay: Replay) -> None:
        watch = self.watches[scope]
        for version, event in replay.events:
            if version > (watch.cursor or 0):
                self.series.apply(watch.pods, event)
        if replay.listed is None:
            watch.cursor = max(watch.cursor or 0, replay.end)
            return
        for event in replay.listed:
            self.series.apply(watch.pods, event, after_gap=replay.has_gap)
        watch.pods = {event.uid: event.executor for event in replay.listed if event.executor}
        watch.cursor = replay.end
        if replay.has_gap:
            self.gaps += 1

    def samples(self) -> list[dict[str, Any]]:
        executors = (executor for watch in self.watches.values() for executor in watch.pods.values())
        return self.series.samples(self.settings.naming, executors)

    def encode(self, with_cursors: bool = True) -> str:
        """Serialize deterministically. Compare results without cursors to see whether anything else has changed."""
        series = self.series
        in_use = {executor.values for watch in self.watches.values() for executor in watch.pods.values()}
        rows = sorted({*in_use, *series.gauges, *series.successes, *series.failures})
        index = {values: number for number, values in enumerate(rows)}
        watches = {}
        for scope, watch in self.watches.items():
            pods: dict[str, dict[str, int]] = {}
            for uid, executor in watch.pods.items():
                pods.setdefault(executor.state, {})[uid] = index[executor.values]
            watches[scope] = {"cursor": watch.cursor if with_cursors else watch.cursor is not None, "pods": pods}
        document = {
            "format": FORMAT,
            "prefix": self.settings.naming.prefix,
            "labels": self.settings.naming.keys,
            "gaps": self.gaps,
            "series": [[row, int(row in series.gauges), series.successes[row], series.failures[row]] for row in rows],
            "watches": watches,
        }
        return json.dumps(document, separators=(",", ":"), sort_keys=True)


def decode(text: str) -> Ledger:
    """Raise LedgerError, with the fault as a phrase, unless the text is a whole ledger of a known format."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise LedgerError("is damaged: it is not JSON") from None
    _raise_unless(isinstance(document, dict) and _is_count(document.get("format")) and document["format"], "format")
    if document["format"] > FORMAT:
        raise LedgerError(
            f"has format {document['format']}, and this release reads up to {FORMAT}", Reason.LEDGER_TOO_NEW
        )
    _raise_unless(isinstance(document.get("prefix"), str), "prefix")
    _raise_unless(_is_string_list(document.get("labels")), "labels")
    _raise_unless(_is_count(document.get("gaps")), "gaps")
    _raise_unless(isinstance(document.get("watches"), dict) and document["watches"], "watches")
    naming = Naming(document["prefix"], tuple(document["labels"]))
    series, rows = _decode_series(document.get("series"), len(naming.keys))
    watches = {scope: _decode_watch(watch, rows, series) for scope, watch in document["watches"].items()}
    return Ledger(Settings(naming, tuple(sorted(watches))), watches, series, document["gaps"])


def _decode_series(stored: Any, width: int) -> tuple[Series, list[Values]]:
    _raise_unless(isinstance(stored, list), "series")
    series = Series()
    rows = []
    for row in stored:
        _raise_unless(isinstance(row, list) and len(row) == 4 and all(map(_is_count, row[1:])), "series")
        _raise_unless(_is_string_list(row[0]) and len(row[0]) == width, "series")
        values = tuple(row[0])
        (has_gauge, successes, failures) = row[1:]
        rows.append(values)
        if has_gauge:
            series.gauges.add(values)
        if successes:
            series.successes[values] = successes
        if failures:
            series.failures[values] = failures
    _raise_unless(len(set(rows)) == len(rows), "series")
    return series, rows


def _decode_watch(stored: Any, rows: Sequence[Values], series: Series) -> Watch:
    _raise_unless(isinstance(stored, dict) and isinstance(stored.get("pods"), dict), "watches")
    # A cursor of 0 is invalid, because the API server reads resourceVersion 0 as "start at any version".
    _raise_unless(
        "cursor" in stored and (stored["cursor"] is None or (_is_count(stored["cursor"]) and stored["cursor"])),
        "cursor",
    )
    watch = Watch(stored["cursor"])
    for state, pods in stored["pods"].items():
        _raise_unless(state in STATES and isinstance(pods, dict), "pods")
        for uid, row in pods.items():
            _raise_unless(_is_count(row) and row < len(rows) and uid not in watch.pods, "pods")
            _raise_unless(state != RUNNING or rows[row] in series.gauges, "pods")
            watch.pods[uid] = Executor(state, rows[row])
    return watch


def _is_count(value: Any) -> bool:
    return value.__class__ is int and 0 <= value < 2**64


def _is_string_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _raise_unless(condition: Any, part: str) -> None:
    if not condition:
        raise LedgerError(f"is damaged: its field {part} is missing or malformed")
