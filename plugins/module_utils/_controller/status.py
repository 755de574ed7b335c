"""The one way to write a status: a conditional merge patch of the status subresource."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._base.data import Manifest, dig, uid_of
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._engine import Action, Engine, Options, Outcome, Target


class StatusWriter:
    """It reports nothing, since a run may write one status more than once. The caller records the outcome.

    Without `asks_server`, check mode sends no dry run. That suits thousands of objects, and those that are yet to come.
    """

    def __init__(self, cluster: Cluster, field_manager: str, dry_run: bool, asks_server: bool = True) -> None:
        self._engine = Engine(cluster, Options(field_manager, dry_run))
        self._predicts = dry_run and not asks_server

    def set(self, resource: Resource, listed: Manifest, fields_for: Callable[[Manifest], Manifest]) -> Outcome:
        """Write those of the fields that differ. Each takes the place of the old value, and None removes it.

        After a conflict `fields_for` is asked again. If the object is gone, or another has its name, `live` is None.
        """
        if self._predicts:
            return _predicted(resource, listed, fields_for(listed))

        def change(live: Manifest) -> Manifest | None:
            patch = _patch_for(live, fields_for(live)) if uid_of(live) == uid_of(listed) else {}
            return {"status": patch} if patch else None

        outcome = self._engine.edit(resource, listed, change, subresource="status")
        if outcome.live and uid_of(outcome.live) != uid_of(listed):
            return Outcome(outcome.target, Action.UNCHANGED)
        return outcome

    def patch_as_read(self, resource: Resource, live: Manifest, patch: Manifest) -> Outcome:
        """Send a merge patch once, for a caller that starts over after a conflict.

        One that changes nothing is sent too, since it proves that the decision rests on the present version.
        """
        return self._engine.edit(resource, live, lambda live: {"status": patch}, subresource="status", may_retry=False)


def _patch_for(live: Manifest, fields: Manifest) -> Manifest:
    return {
        name: _replacing(dig(live, "status", name), value)
        for name, value in fields.items()
        if dig(live, "status", name) != value
    }


def _replacing(old: Any, new: Any) -> Any:
    """Return the merge patch that turns `old` into `new`: it must name each key that goes."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {**dict.fromkeys(old), **{name: _replacing(old.get(name), value) for name, value in new.items()}}


def _predicted(resource: Resource, live: Manifest, fields: Manifest) -> Outcome:
    target = Target(resource, live, live)
    patch = _patch_for(live, fields)
    if not patch:
        return Outcome(target, Action.UNCHANGED, live)
    merged = {**(live.get("status") or {}), **fields}
    after = {**live, "status": {name: value for name, value in merged.items() if value is not None}}
    return Outcome(target, Action.UPDATED, after, [("status", name) for name in patch], before=live, after=after)
