"""Routes, and the receivers and time intervals that they name."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from ...._base.data import Manifest
from ...._base.field_tables import FILLED, FLAG, TEXTS, Table, checked, each, object_of, rows, strictly
from ..core.fields import parsed_by
from ..core.scope import Scope
from ..languages.durations_and_sizes import alertmanager_duration_fault, alertmanager_period_fault
from ..languages.matchers import matchers_fault

MAX_ROUTE_DEPTH = 32
INTERVAL_KEYS = ("mute_time_intervals", "active_time_intervals")
MATCHERS = each(parsed_by(matchers_fault))


def group_by_fault(labels: list[str]) -> str | None:
    named = [label for label in labels if label != "..."]
    if len(set(named)) < len(named):
        return "names a label twice."
    return "cannot have labels beside '...'." if named and len(named) < len(labels) else None


def _nested(convert_name: str) -> Any:
    def convert(route: Any, scope: Scope) -> Any:
        if scope.path.count("routes") > MAX_ROUTE_DEPTH:
            return scope.refuse(f"is nested deeper than the limit of {MAX_ROUTE_DEPTH} routes.")
        return _NESTED[convert_name](route, scope)

    return each(convert)


_FIELDS: Table = {
    **rows("receiver"),
    **rows("matchers", MATCHERS),
    **rows("group_by", checked(group_by_fault, each(FILLED))),
    **rows("group_wait", checked(alertmanager_duration_fault)),
    **rows("group_interval repeat_interval", checked(alertmanager_period_fault)),
    **rows("continue", FLAG),
    **rows(" ".join(INTERVAL_KEYS), TEXTS),
}
_NESTED = {
    "selected": strictly(object_of({**_FIELDS, **rows("routes", _nested("selected"))})),
    "base": object_of({**_FIELDS, **rows("routes", _nested("base"))}, is_partial=True),
}
SELECTED_ROUTE = object_of({**_FIELDS, **rows("receiver", FILLED), **rows("routes", _nested("selected"))}, "receiver")
BASE_ROUTE = _NESTED["base"]


def all_routes(route: Manifest, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Manifest]]:
    yield path, route
    for index, nested in enumerate(route.get("routes") or ()):
        yield from all_routes(nested or {}, (*path, "routes", index))


def check_names(top: Manifest, receivers: Collection[str], intervals: Collection[str], scope: Scope) -> None:
    for path, route in all_routes(top):
        if "receiver" in route and route["receiver"] not in receivers:
            scope.refuse("names a receiver that is not defined beside it.", *path, "receiver")
        for key in INTERVAL_KEYS:
            for index, name in enumerate(route.get(key, ())):
                if name not in intervals:
                    scope.refuse("names a time interval that is not defined beside it.", *path, key, index)
