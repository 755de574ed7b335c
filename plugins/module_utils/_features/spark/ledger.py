"""The counts and watch positions that are kept between runs. docs/details/spark-metrics.md has the stored format."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..._base.errors import InputError, SteadyStateError
from ..._base.label_selectors import parse_selector, selector_text
from ..._base.reasons import Reason
from ..._cluster.scope import scopes_of
from . import applications
from .applications import COUNTERS, RESERVED_LABELS, TIMINGS, ApplicationSeries, Counts, Timing
from .rules import EXECUTOR_LABELS, RUNNING, STATES, Event, Fault, Known, Naming, Origin, Remembered, Series, Values

FORMAT = 2
MAX_BYTES = 2**20  # what a ConfigMap holds
EVERYWHERE = "*"
S = TypeVar("S", Series, ApplicationSeries)


class LedgerError(SteadyStateError):
    reason = Reason.LEDGER_DAMAGED


def executor_selector(given: Any, option: str = "selector") -> str:
    """Return the selector as text that does not depend on how it was written. An empty one gives the default."""
    try:
        requirements = parse_selector(given) or parse_selector(EXECUTOR_LABELS)
    except InputError as error:
        raise InputError(f"{option}: {str(error).removeprefix('label_selector: ')}") from None
    return selector_text(sorted({each._replace(values=tuple(sorted(each.values))) for each in requirements}))


DEFAULT_SELECTOR = executor_selector(None)


@dataclass(frozen=True)
class Settings:
    naming: Naming
    scopes: tuple[str, ...]  # one for each watch: a namespace, or EVERYWHERE
    selector: str = DEFAULT_SELECTOR
    applications: bool = False

    @classmethod
    def of(
        cls, naming: Naming, namespaces: Sequence[str], selector: str = DEFAULT_SELECTOR, applications: bool = False
    ) -> Settings:
        if applications and (taken := set(RESERVED_LABELS).intersection(naming.names)):
            raise InputError(f"labels: the applications' metrics reserve the label {min(taken)}. Drop it.")
        scopes = tuple(scope or EVERYWHERE for scope in scopes_of(sorted(namespaces)))
        return cls(naming, scopes, selector, applications)


@dataclass
class Watch:
    cursor: int | None = None  # None until the first list
    objects: Remembered = field(default_factory=dict)


@dataclass(frozen=True)
class Replay:
    """What happened in one scope between two resource versions."""

    start: int | None
    end: int
    events: Sequence[tuple[int, Event]] = ()
    listed: Sequence[Event] | None = None  # The objects at `end`, if they had to be listed.

    @property
    def has_gap(self) -> bool:
        return self.start is not None and self.listed is not None


@dataclass
class Tally(Generic[S]):
    """The counts of one kind of object, and where each of its watches stands."""

    series: S
    watches: dict[str, Watch] = field(default_factory=dict)
    gaps: int = 0

    @property
    def remembered(self) -> list[Known]:
        return [known for watch in self.watches.values() for known in watch.objects.values()]

    def can_take(self, scope: str, replay: Replay) -> bool:
        """Whether a replay that was fetched for an earlier state of the ledger also continues this one."""
        cursor = self.watches[scope].cursor
        if replay.listed is not None or cursor is None or replay.start is None:
            return False
        return replay.start <= cursor

    def take(self, scope: str, replay: Replay) -> list[Fault]:
        """Count the replay. Return the faults of the objects that changed their state, so that each is named once."""
        watch = self.watches[scope]
        origin = Origin.LIST_AFTER_GAP if replay.has_gap else Origin.FIRST_LIST
        events = [(event, Origin.WATCH) for version, event in replay.events if version > (watch.cursor or 0)]
        events += [(event, origin) for event in replay.listed or ()]
        faults = []
        for event, source in events:
            before = watch.objects.get(event.uid)
            has_entered = source is not Origin.FIRST_LIST and not (before and before.state == event.known.state)
            if event.fault and has_entered:
                faults.append(event.fault)
            self.series.apply(watch.objects, event, source)
        if replay.listed is None:
            watch.cursor = max(watch.cursor or 0, replay.end)
        else:
            watch.objects = {event.uid: event.known for event in replay.listed}
            watch.cursor = replay.end
            self.gaps += replay.has_gap
        return faults


@dataclass
class Ledger:
    settings: Settings
    executors: Tally[Series]
    applications: Tally[ApplicationSeries]  # It has no watches while applications are not counted.

    @classmethod
    def empty(cls, settings: Settings) -> Ledger:
        ledger = cls(settings, Tally(Series()), Tally(ApplicationSeries()))
        ledger.executors.watches = {scope: Watch() for scope in settings.scopes}
        if settings.applications:
            ledger.applications.watches = {scope: Watch() for scope in settings.scopes}
        return ledger

    def under(self, settings: Settings, warn: Callable[[str], None]) -> Ledger:
        """Return a ledger for these settings, with the counts that still mean the same. `warn` gets a phrase."""
        if settings == self.settings:
            return self
        ledger = Ledger.empty(settings)
        if (settings.naming, settings.scopes) != (self.settings.naming, self.settings.scopes):
            warn("was kept with another prefix, labels or namespaces. Its counters restart")
            return ledger
        if settings.selector == self.settings.selector:
            ledger.executors = self.executors
        else:
            warn("was kept with another selector. Its executors' counters restart")
        ledger.applications.series, ledger.applications.gaps = self.applications.series, self.applications.gaps
        if settings.applications and self.settings.applications:
            ledger.applications.watches = self.applications.watches
        elif self.settings.applications:
            warn("counted applications. It keeps their counts, and misses what they do until that is turned on again")
        return ledger

    @property
    def gaps(self) -> int:
        return self.executors.gaps + self.applications.gaps

    def samples(self, from_zero: bool = False) -> list[dict[str, Any]]:
        return self.executors.series.samples(self.settings.naming, self.executors.remembered, from_zero)

    def application_samples(self) -> list[dict[str, Any]]:
        if not self.settings.applications:
            return []
        return self.applications.series.samples(self.settings.naming, self.applications.remembered)

    def encode(self, with_cursors: bool = True) -> str:
        """Serialize deterministically. Compare results without cursors to see whether anything else has changed."""
        series, counts = self.executors.series, self.applications.series.counts

        def executors_row(values: Values) -> list[Any]:
            return [values, int(values in series.gauges), series.successes[values], series.failures[values]]

        def applications_row(values: Values) -> list[Any]:
            timings = ([each.count, each.milliseconds, *each.buckets] for each in counts[values].timings.values())
            return [values, list(counts[values].entered.values()), *timings]

        document = {
            "format": FORMAT,
            "prefix": self.settings.naming.prefix,
            "labels": self.settings.naming.keys,
            "selector": self.settings.selector,
            **_encode_tally(self.executors, executors_row, "pods", with_cursors),
            "applications": _encode_tally(self.applications, applications_row, "objects", with_cursors),
        }
        return json.dumps(document, separators=(",", ":"), sort_keys=True)


def _encode_tally(tally: Tally[S], row: Callable[[Values], Any], key: str, with_cursors: bool) -> dict[str, Any]:
    rows = tally.series.rows(tally.remembered)
    index = {values: number for number, values in enumerate(rows)}
    watches = {}
    for scope, watch in tally.watches.items():
        by_state: dict[str, dict[str, int]] = {}
        for uid, known in watch.objects.items():
            by_state.setdefault(known.state, {})[uid] = index[known.values]
        watches[scope] = {"cursor": watch.cursor if with_cursors else watch.cursor is not None, key: by_state}
    return {"gaps": tally.gaps, "series": [row(values) for values in rows], "watches": watches}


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
    if document["format"] == 1:
        document.update(selector=DEFAULT_SELECTOR, applications={"gaps": 0, "series": [], "watches": {}})
    _raise_unless(isinstance(document.get("prefix"), str), "prefix")
    _raise_unless(_is_string_list(document.get("labels")), "labels")
    _raise_unless(isinstance(document.get("selector"), str), "selector")
    _raise_unless(isinstance(document.get("applications"), dict), "applications")
    naming = Naming(document["prefix"], tuple(document["labels"]))
    executors = _decode_executors(document, len(naming.keys))
    counted = _decode_applications(document["applications"], len(naming.keys))
    _raise_unless(executors.watches and set(counted.watches) in (set(), set(executors.watches)), "watches")
    settings = Settings(naming, tuple(sorted(executors.watches)), document["selector"], bool(counted.watches))
    return Ledger(settings, executors, counted)


def _decode_executors(stored: dict[str, Any], width: int) -> Tally[Series]:
    series = Series()
    rows = _decode_rows(stored, width, 3)
    for values, (has_gauge, successes, failures) in rows.items():
        _raise_unless(all(map(_is_count, (has_gauge, successes, failures))), "series")
        if has_gauge:
            series.gauges.add(values)
        if successes:
            series.successes[values] = successes
        if failures:
            series.failures[values] = failures
    tally = _decode_tally(stored, series, list(rows), "pods", STATES)
    _raise_unless(all(known.state != RUNNING or known.values in series.gauges for known in tally.remembered), "pods")
    return tally


def _decode_applications(stored: dict[str, Any], width: int) -> Tally[ApplicationSeries]:
    series = ApplicationSeries()
    rows = _decode_rows(stored, width, 1 + len(TIMINGS))
    for values, row in rows.items():
        _raise_unless(all(isinstance(part, list) and all(map(_is_count, part)) for part in row), "series")
        entered, *timings = row
        _raise_unless(len(entered) == len(COUNTERS), "series")
        counts = series.counts[values] = Counts(dict(zip(COUNTERS, entered)))
        for (state, metric), timing in zip(TIMINGS.items(), timings):
            _raise_unless(2 <= len(timing) <= 2 + len(metric.bounds) and sum(timing[2:]) <= timing[0], "series")
            counts.timings[state] = Timing(timing[0], timing[1], timing[2:])
    return _decode_tally(stored, series, list(rows), "objects", applications.STATES)


def _decode_rows(stored: dict[str, Any], width: int, length: int) -> dict[Values, list[Any]]:
    _raise_unless(isinstance(stored.get("series"), list), "series")
    rows = {}
    for row in stored["series"]:
        _raise_unless(isinstance(row, list) and len(row) == 1 + length, "series")
        _raise_unless(_is_string_list(row[0]) and len(row[0]) == width and tuple(row[0]) not in rows, "series")
        rows[tuple(row[0])] = row[1:]
    return rows


def _decode_tally(
    stored: dict[str, Any], series: S, rows: Sequence[Values], key: str, states: Sequence[str]
) -> Tally[S]:
    _raise_unless(_is_count(stored.get("gaps")), "gaps")
    _raise_unless(isinstance(stored.get("watches"), dict), "watches")
    watches = {scope: _decode_watch(watch, rows, key, states) for scope, watch in stored["watches"].items()}
    return Tally(series, watches, stored["gaps"])


def _decode_watch(stored: Any, rows: Sequence[Values], key: str, states: Sequence[str]) -> Watch:
    _raise_unless(isinstance(stored, dict) and isinstance(stored.get(key), dict), "watches")
    # A cursor of 0 is invalid, because the API server reads resourceVersion 0 as "start at any version".
    _raise_unless(
        "cursor" in stored and (stored["cursor"] is None or (_is_count(stored["cursor"]) and stored["cursor"])),
        "cursor",
    )
    watch = Watch(stored["cursor"])
    for state, objects in stored[key].items():
        _raise_unless(state in states and isinstance(objects, dict), key)
        for uid, row in objects.items():
            _raise_unless(_is_count(row) and row < len(rows) and uid not in watch.objects, key)
            watch.objects[uid] = Known(state, rows[row])
    return watch


def _is_count(value: Any) -> bool:
    return value.__class__ is int and 0 <= value < 2**64


def _is_string_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _raise_unless(condition: Any, part: str) -> None:
    if not condition:
        raise LedgerError(f"is damaged: its field {part} is missing or malformed")
