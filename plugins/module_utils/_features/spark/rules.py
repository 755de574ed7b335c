"""How events on executor pods become the Spark operator's three metrics."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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


class Executor(NamedTuple):
    state: str
    values: Values


Remembered = Dict[str, Executor]


class Event(NamedTuple):
    uid: str
    executor: Executor | None  # None for a pod that does not count
    deleted: bool = False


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

    def event(self, pod: Manifest, deleted: bool = False) -> Event:
        """Reduce a pod to the fields that the metrics depend on."""
        metadata = pod["metadata"]
        labels = metadata.get("labels") or {}
        if any(labels.get(key) != value for key, value in EXECUTOR_LABELS.items()):
            return Event(metadata.get("uid") or "", None, deleted)
        values = tuple(_label_value(key, labels, metadata.get("namespace")) for key in self.keys)
        state = _STATE_OF_PHASE.get(str(dig(pod, "status", "phase")), UNKNOWN)
        return Event(metadata["uid"], Executor(state, values), deleted)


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

    def apply(self, pods: Remembered, event: Event, after_gap: bool = False) -> None:
        """Count the event and update `pods`. After a gap, a finished pod that is not remembered ended during it."""
        known = pods.pop(event.uid, None)
        executor = event.executor
        if executor is None:
            return
        state_changed = known.state != executor.state if known else after_gap
        if state_changed:
            if executor.state == COMPLETED:
                self.successes[executor.values] += 1
            elif executor.state == FAILED:
                self.failures[executor.values] += 1
        if not event.deleted:
            pods[event.uid] = executor
            if executor.state == RUNNING:
                self.gauges.add(executor.values)

    def samples(self, naming: Naming, executors: Iterable[Executor]) -> list[dict[str, Any]]:
        """Return every series, sorted by name and labels."""
        running = Counter(executor.values for executor in executors if executor.state == RUNNING)
        metrics = {
            FAILURE_METRIC: self.failures,
            RUNNING_METRIC: {values: running[values] for values in self.gauges},
            SUCCESS_METRIC: self.successes,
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
        if event["type"] != "BOOKMARK":
            series.apply(pods, naming.event(event["object"], deleted=event["type"] == "DELETED"))
    return series.samples(naming, pods.values())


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
