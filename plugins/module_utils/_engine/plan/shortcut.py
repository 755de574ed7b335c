"""Proves from managedFields alone that applying a manifest would change nothing. False only means "ask the server"."""

from __future__ import annotations

from typing import Any

from ..._base import kinds
from ..._base.data import Manifest
from ..._base.fields.compare import MISSING, Location, same
from ..._base.fields.fieldsets import FieldSet, is_leaf, item_keys

# For built-in kinds the server omits these values from the object, but still lists the field in managedFields.
_OMITTED_WHEN_EMPTY: tuple[Any, ...] = (False, 0, "", [], {})
# Lists that merge by key: an empty one is neither stored nor recorded.
_KEYED_POD_LISTS = {"env", "ports", "volumeMounts", "volumes", "initContainers", "imagePullSecrets", "hostAliases"}
# Common defaults inside atomic values, by the name of the field that holds them.
_DEFAULTS = {"fieldRef": {"apiVersion": "v1"}, "resourceFieldRef": {"divisor": "0"}}


def proves_unchanged(desired: Manifest, live: Manifest, owned: FieldSet) -> bool:
    """Whether we own exactly the desired fields, with the desired values, and list items in the desired order."""
    body = {key: value for key, value in desired.items() if key not in ("apiVersion", "kind", "metadata")}
    metadata = {key: value for key, value in desired["metadata"].items() if key not in ("name", "namespace")}
    if metadata:
        body["metadata"] = metadata
    return _Matcher(kinds.group_kind(desired)).map_matches(body, live, owned, ())


class _Matcher:
    def __init__(self, kind: kinds.GroupKind) -> None:
        self._kind = kind
        self._is_built_in = kinds.is_built_in(kind)

    def map_matches(self, desired: dict[str, Any], live: dict[str, Any], owned: FieldSet, location: Location) -> bool:
        unmatched = len(owned) - ("." in owned)
        for name, value in desired.items():
            fields = owned.get(f"f:{name}")
            if fields is not None:
                unmatched -= 1
                found = live.get(name, MISSING)
                kind = value.__class__
                if not fields and (kind is str or kind is int) and value == found and found.__class__ is kind:
                    continue  # by far the commonest case
                is_map = kind is dict and found.__class__ is dict and not is_leaf(fields)
                if not (self.map_matches if is_map else self._matches)(value, found, fields, (*location, name)):
                    return False
            elif not (value == [] and name in _KEYED_POD_LISTS and self._kind in kinds.POD_SPECS):
                return False
        return unmatched == 0

    def _matches(self, desired: Any, live: Any, owned: FieldSet, location: Location) -> bool:
        if is_leaf(owned):
            return self._leaf_matches(desired, live, location)
        if isinstance(desired, dict) and isinstance(live, dict):
            return self.map_matches(desired, live, owned, location)
        return (
            isinstance(desired, list) and isinstance(live, list) and self._list_matches(desired, live, owned, location)
        )

    def _list_matches(self, desired: list[Any], live: list[Any], owned: FieldSet, location: Location) -> bool:
        keys = item_keys(desired, owned)
        ours = [(key, item) for key, item in zip(item_keys(live, owned), live) if key]
        if keys != [key for key, item in ours] or not len(keys) == len(set(keys)) == len(owned) - ("." in owned):
            return False
        return all(
            self._matches(wanted, item, owned[key], (*location, 0)) for wanted, (key, item) in zip(desired, ours)
        )

    def _leaf_matches(self, desired: Any, live: Any, location: Location) -> bool:
        if desired.__class__ is str and desired == live:
            return True
        if self._is_built_in:
            if live is MISSING:
                return desired in _OMITTED_WHEN_EMPTY
            if self._kind in kinds.POD_SPECS and isinstance(desired, dict):
                desired = {**_DEFAULTS.get(str(location[-1]), {}), **desired}
        return same(desired, live, self._kind, location)
