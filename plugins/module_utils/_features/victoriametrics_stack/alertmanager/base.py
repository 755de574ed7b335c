"""The configuration that a VMAlertmanager gives, and that its selected objects are added to."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ...._base.data import Manifest
from ...._base.field_tables import ANYTHING, FILLED, TEXTS, each, map_of, object_of, rows, with_unique_names
from ..core.embedded import parsed
from ..core.marks import marked
from ..core.references import read_text
from ..core.scope import Scope
from .named_files import check_named_files, check_template_patterns
from .own_text import BASE, as_go_reads
from .routes import BASE_ROUTE, INTERVAL_KEYS, MATCHERS, all_routes, check_names

_SECRET_KEY = "alertmanager.yaml"
_INTERVAL_LISTS = ("time_intervals", "mute_time_intervals")
_NAMED = with_unique_names(object_of(rows("name", FILLED), "name", is_partial=True))
# The base is kept as it is, so this only checks the parts that are read or added to.
_SHAPE = object_of(
    {
        **rows("global", map_of(ANYTHING)),
        **rows("route*", BASE_ROUTE),
        **rows("receivers time_intervals mute_time_intervals", _NAMED),
        **rows("inhibit_rules", each(object_of(rows("source_matchers target_matchers", MATCHERS), is_partial=True))),
        **rows("templates", TEXTS),
    },
    is_partial=True,
)


class Base(NamedTuple):
    field: str
    text: str
    data: Manifest
    shape: Manifest

    @property
    def receivers(self) -> set[str]:
        return {receiver["name"] for receiver in self.shape.get("receivers", ())}

    @property
    def intervals(self) -> set[str]:
        return {interval["name"] for key in _INTERVAL_LISTS for interval in self.shape.get(key, ())}

    def check_routes(self, parent: Scope, receivers: Collection[str] = (), intervals: Collection[str] = ()) -> None:
        """The base's routes may also name these, which the selected objects define."""
        if (route := self.shape.get("route")) is None:
            return
        with parent.at(self.field, "route"):
            if "receiver" not in route:
                parent.refuse("is required.", "receiver")
            for key in ("matchers", "match", "match_re", "continue", *INTERVAL_KEYS):
                if self.data["route"].get(key):
                    parent.refuse("cannot be set on the root route.", key)
            check_names(route, {*self.receivers, *receivers}, {*self.intervals, *intervals}, parent)


def read_base(parent: Scope, spec: Manifest) -> Base:
    base = _given_base(parent, spec)
    if not parent.faults:
        used = {route.get("receiver") for steps, route in all_routes(base.shape.get("route", {}))}
        receivers: list[Manifest] = [
            each if str(each["name"]) in used else {} for each in base.data.get("receivers") or ()
        ]
        with parent.at(base.field):
            check_named_files(receivers, parent, parent, spec)
            check_template_patterns(base.shape.get("templates", []), parent, spec)
    return base


def _given_base(parent: Scope, spec: Manifest) -> Base:
    if not spec.get("configSecret"):
        return base_of("configRawYaml", spec.get("configRawYaml", ""), parent)
    with parent.at("configSecret"):
        text = read_text("Secret", {"name": spec["configSecret"], "key": _SECRET_KEY}, parent, trims=False)
    return base_of("configSecret", text, parent)


def base_of(field: str, text: str, parent: Scope) -> Base:
    with parent.at(field):
        data = BASE.as_spelled(parsed(text, dict, parent), text, "File")
        faults = parent.faults
        shape = _SHAPE(as_go_reads(marked(data, str)), parent)
        if parent.faults == faults:
            BASE.check(data, "File", parent)
        return Base(field, text, data, shape)
