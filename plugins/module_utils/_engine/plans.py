"""What the planner hands to the writer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field

from .._base.data import Manifest
from .._base.fields.compare import pointer
from .._base.quick_dataclass import dataclass


@dataclass(frozen=True)
class Plan:
    """The writes are sent in the order of these fields: `rewrite`, `takeover`, `emptying`, and the apply of `body`."""

    action: str
    before: Manifest | None = None
    after: Manifest | None = None
    body: Manifest = field(default_factory=dict)  # what to apply, with its preconditions; empty if nothing is
    takeover: list[Manifest] | None = None  # managedFields to store
    verified: bool = True
    msg: str = ""
    rewrite: Sequence[Manifest] = ()  # a JSON patch that does what no apply can
    emptying: Sequence[Manifest] = ()  # a JSON patch that empties maps and lists
    details: Mapping[str, list[str]] = field(default_factory=dict)  # further keys of the object's row
    warnings: Sequence[str] = ()  # to give once it is carried out
    as_stored: Manifest | None = None  # in check mode, the server's answer to a create


UNCHANGED = Plan("unchanged")


def whole_object_patch(whole: Manifest, live: Manifest) -> list[Manifest]:
    """Return the JSON patch that replaces the live object."""
    steps = [{"op": "add", "path": pointer((key,)), "value": value} for key, value in whole.items()]
    return steps + [{"op": "remove", "path": pointer((key,))} for key in live if key not in whole]
