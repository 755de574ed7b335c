"""How objects get their series, and how events on executor pods become the Spark operator's three metrics."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Any, Dict, NamedTuple, Tuple

from ..._base.data import Manifest, dig, type_name
from ..._base.errors import InputError
from ..._base.options import checked
from ..._base.redaction import HIDDEN, could_be_content
from ..._options import OPTIONS

RUNNING_METRIC = "spark_executor_running_count"
SUCCESS_METRIC = "spark_executor_success_count"
FAILURE_METRIC = "spark_executor_failure_count"

_SPECS = OPTIONS["spark_executor_metrics"]
EXECUTOR_LABELS = {"spark-role": "executor", "sparkoperator.k8s.io/launched-by-spark-operator": "true"}
PENDING = "PENDING"
RUNNING = "RUNNING"
COMPLETED = "COMPLETED"
FAILED = "FAILED"
UNKNOWN = "UNKNOWN"
STATES = (PENDING, RUNNING, COMPLETED, FAILED, UNKNOWN)
_STATE_OF_PHASE = {"Pending": PENDING, "Running": RUNNING, "Succeeded": COMPLETED, "Failed": FAILED}
_EVENT_TYPES = ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")

Values = Tuple[str, ...]


class Known(NamedTuple):
    """What is remembered of an executor or an application."""

    state: str
    values: Values


Remembered = Dict[str, Known]


class Fault(NamedTuple):
    about: Manifest
    message: str


class Event(NamedTuple):
    uid: str
    known: Known
    deleted: bool = False
    milliseconds: int | None = None  # how long an application took to enter its state
    fault: Fault | None = None


class Origin(Enum):
    """Where an event comes from, which says what it means for an object that is not remembered."""

    WATCH = auto()
    FIRST_LIST = auto()
    LIST_AFTER_GAP = auto()


@lru_cache(maxsize=1024)
def label_name(key: str) -> str:
    return re.sub(r"^[0-9]|[^A-Za-z0-9_]", "_", key)


@dataclass(frozen=True)
class Naming:
    """The prefix, sanitised, and the pod label keys in the order of their names. Equal namings give equal series."""

    prefix: str
    keys: tuple[str, ...]

    @classmethod
    def parse(cls, prefix: Any, labels: Any, warn: Callable[[str], None], option: str = "labels") -> Naming:
        prefix = checked(_SPECS["prefix"], prefix, "prefix", converts=())
        labels = checked(_SPECS["labels"], labels, option, converts=())
        keys: dict[str, str] = {}
        for key in labels:
            name = label_name(key)
            if not name:
                raise InputError(f"{option}: an empty label key is not allowed.")
            quoted = HIDDEN if could_be_content(key) else name
            if name.startswith("__"):
                raise InputError(f"{option}: {key!r} gives the label {quoted}, and Prometheus reserves a leading __.")
            if name in keys:
                warn(f"{option}: {key!r} is ignored, since {keys[name]!r} already gives the label {quoted}.")
            keys.setdefault(name, key)
        return cls(re.sub(r"^[0-9]|[^A-Za-z0-9_:]", "_", prefix), tuple(keys[name] for name in sorted(keys)))

    @property
    def names(self) -> list[str]:
        return [label_name(key) for key in self.keys]

    def values_of(self, live: Manifest) -> Values:
        metadata = live["metadata"]
        return tuple(_label_value(key, metadata.get("labels") or {}, metadata.get("namespace")) for key in self.keys)


def executor_event(naming: Naming, pod: Manifest, deleted: bool = False) -> Event:
    """Reduce a selected pod to the fields that the metrics depend on."""
    state = _STATE_OF_PHASE.get(str(dig(pod, "status", "phase")), UNKNOWN)
    return Event(pod["metadata"]["uid"], Known(state, naming.values_of(pod)), deleted)


def _label_value(key: str, labels: Mapping[str, str], namespace: str | None) -> str:
    if key in labels:
        return labels[key]
    name = label_name(key)
    if alike := [other for other in labels if label_name(other) == name]:
        return labels[min(alike)]
    return namespace if name == "namespace" and namespace else "Unknown"


@dataclass
class Series:
    """Every series that was ever touched. The gauge's values are not here: they follow from the remembered pods."""

    gauges: set[Values] = field(default_factory=set)
    successes: Counter[Values] = field(default_factory=Counter)
    failures: Counter[Values] = field(default_factory=Counter)

    def apply(self, pods: Remembered, event: Event, origin: Origin = Origin.WATCH) -> None:
        """Count the event and update `pods`. After a gap, a finished pod that is not remembered ended during it."""
        known = pods.pop(event.uid, None)
        executor = event.known
        state_changed = known.state != executor.state if known else origin is Origin.LIST_AFTER_GAP
        if state_changed:
            if executor.state == COMPLETED:
                self.successes[executor.values] += 1
            elif executor.state == FAILED:
                self.failures[executor.values] += 1
        if not event.deleted:
            pods[event.uid] = executor
            if executor.state == RUNNING:
                self.gauges.add(executor.values)

    def rows(self, executors: Iterable[Known]) -> list[Values]:
        return sorted({*(executor.values for executor in executors), *self.gauges, *self.successes, *self.failures})

    def samples(self, naming: Naming, executors: Sequence[Known], from_zero: bool = False) -> list[dict[str, Any]]:
        """Return every series, sorted by name and labels. With `from_zero`, each has both counters."""
        zeros = dict.fromkeys(self.rows(executors), 0) if from_zero else {}
        running = Counter(executor.values for executor in executors if executor.state == RUNNING)
        metrics = {
            FAILURE_METRIC: {**zeros, **self.failures},
            RUNNING_METRIC: {values: running[values] for values in self.gauges},
            SUCCESS_METRIC: {**zeros, **self.successes},
        }
        names = naming.names
        return [
            {"name": naming.prefix + metric, "labels": dict(zip(names, values)), "value": counts[values]}
            for metric, counts in metrics.items()
            for values in sorted(counts)
        ]


def samples_of(events: Sequence[Any], naming: Naming) -> list[dict[str, Any]]:
    """Feed watch events, as a user gives them, to an empty state."""
    series = Series()
    pods: Remembered = {}
    for index, event in enumerate(events):
        _check_event(event, f"events[{index}]")
        if event["type"] == "BOOKMARK":
            continue
        pod = event["object"]
        if EXECUTOR_LABELS.items() <= (pod["metadata"].get("labels") or {}).items():
            series.apply(pods, executor_event(naming, pod, deleted=event["type"] == "DELETED"))
        else:
            pods.pop(pod["metadata"].get("uid") or "", None)
    return series.samples(naming, list(pods.values()))


def _check_event(event: Any, where: str) -> None:
    if not isinstance(event, dict):
        raise InputError(f"{where} must be a mapping with type and object, not {type_name(event)}.")
    if event.get("type") not in _EVENT_TYPES:
        raise InputError(f"{where}.type: {event.get('type')!r} is not one of {', '.join(_EVENT_TYPES)}.")
    if event["type"] == "BOOKMARK":
        return
    where = f"{where}.object.metadata"
    metadata = dig(event, "object", "metadata")
    if not isinstance(metadata, dict):
        raise InputError(f"{where} must be a mapping, not {type_name(metadata)}.")
    labels = dig(metadata, "labels", default={})
    if not isinstance(labels, dict):
        raise InputError(f"{where}.labels must be a mapping, not {type_name(labels)}.")
    strings = {name: dig(metadata, name, default="") for name in ("uid", "namespace")}
    for name, value in {**strings, **{f"labels.{key}": value for key, value in labels.items()}}.items():
        if not isinstance(value, str):
            raise InputError(f"{where}.{name} must be text, not {type_name(value)}. Put it in quotes.")
    if not strings["uid"] and EXECUTOR_LABELS.items() <= labels.items():
        raise InputError(f"{where}.uid is missing, and executors are told apart by it.")
