"""The flags by which a database deletes its own data, and whether new values delete more than the old."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Dict, List

from ...._base.data import Manifest, dig
from ..languages.durations_and_sizes import bytes_in, retention_seconds, seconds

Limits = Dict[str, List[str]]  # the values of each flag that is set

PERIOD = "retentionPeriod"
_DEDUPLICATION = "dedup.minScrapeInterval"
_VARIABLE = re.compile(r"\$\(([^)]+)\)|%\{([^}]+)\}")


def _kept_by_deduplication(text: str) -> float | None:
    """Up to a millisecond it removes only the copies that replication has made."""
    length = seconds(text)
    return None if length is None else -max(length, 0.001)


def _unless_zero(size: float | None) -> float | None:
    return math.inf if size == 0 else size


# For each flag, how much a value keeps. A higher number keeps more, and None is not understood.
_KEEPS: dict[str, Callable[[str], float | None]] = {
    PERIOD: retention_seconds,
    "futureRetention": retention_seconds,
    "retention.maxDiskSpaceUsageBytes": lambda text: _unless_zero(bytes_in(text)),
    "retention.maxDiskUsagePercent": lambda text: _unless_zero(bytes_in(text)),
    _DEDUPLICATION: _kept_by_deduplication,
}
# Each value of these is a rule of its own.
_RULES = ("retentionFilter", "downsampling.period")


def limits_of(container: Manifest) -> Limits:
    """A flag may be given by a variable, or may name one."""
    variables = {
        each["name"]: each.get("value")
        or (json.dumps(each["valueFrom"], sort_keys=True) if "valueFrom" in each else "")
        for each in container.get("env", ())
    }
    flags: Limits = {}
    for argument in container.get("args", ()):
        expanded = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), argument)
        name, equals, value = expanded.lstrip("-").partition("=")
        flags.setdefault(name, []).append(value)
    reads_variables = flags.get("envflag.enable", ["false"])[-1] != "false"
    limits = {}
    for name in (*_KEEPS, *_RULES):
        variable = flags.get("envflag.prefix", [""])[-1] + name.replace(".", "_")
        if name in flags:
            limits[name] = flags[name] if name in _RULES else flags[name][-1:]
        elif reads_variables and variable in variables:
            limits[name] = [variables[variable]]
    sources = [
        dig(each, "configMapRef", "name") or dig(each, "secretRef", "name") for each in container.get("envFrom", ())
    ]
    if reads_variables and sources and PERIOD not in limits:
        limits[PERIOD] = [f"what {' or '.join(map(str, sources))} may set"]
    return limits


def default_of(flag: str, program: str) -> str:
    usual = {PERIOD: "1M" if program in ("vmsingle", "vmstorage") else "7d", "futureRetention": "2d"}
    return usual.get(flag, "0")


def tightened(old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]], program: str) -> Iterator[str]:
    """Say how each new limit deletes what the old ones keep. What cannot be compared counts as doing so."""
    for flag, keeps in _KEEPS.items():
        before, after = (each.get(flag, [default_of(flag, program)])[0] for each in (old, new))
        if before != after and not _keeps_as_much(keeps(before), keeps(after)):
            yield f"{flag} would go from {before} to {after}{'' if flag in new else ', which is its default'}"
    for flag in _RULES:
        for rule in new.get(flag, ()):
            if not any(_is_no_stricter(flag, rule, earlier) for earlier in old.get(flag, ())):
                yield f"{flag} would gain {rule}"


def _keeps_as_much(before: float | None, after: float | None) -> bool:
    return before is not None and after is not None and after >= before


def _is_no_stricter(flag: str, rule: str, earlier: str) -> bool:
    """A filter ends in how long it keeps. Downsampling ends in the age at which it starts, and its interval."""
    if rule == earlier:
        return True
    if flag == "retentionFilter":
        new_filter, old_filter = rule.rpartition(":"), earlier.rpartition(":")
        kept = retention_seconds(old_filter[2]), retention_seconds(new_filter[2])
        return new_filter[0] == old_filter[0] and _keeps_as_much(*kept)
    new, old = rule.rsplit(":", 2), earlier.rsplit(":", 2)
    if min(len(new), len(old)) < 2 or new[:-2] != old[:-2]:
        return False
    starts_no_earlier = _keeps_as_much(seconds(old[-2]), seconds(new[-2]))
    return starts_no_earlier and _keeps_as_much(seconds(new[-1]), seconds(old[-1]))
