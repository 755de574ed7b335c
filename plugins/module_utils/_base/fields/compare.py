"""The one comparison of two objects, behind `changed`, `fields`, `--diff` and the manifest_diff filter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Tuple, Union

from .. import kinds
from ..data import Manifest
from ..names import SERVER_METADATA
from ..quantity import value_of

Location = Tuple[Union[str, int], ...]
MISSING: Any = object()


def content(manifest: Manifest, with_status: bool = False) -> Manifest:
    """Return the object without the metadata that the server sets, and by default without its status."""
    metadata = manifest.get("metadata")
    body = {key: value for key, value in manifest.items() if with_status or key != "status"}
    if isinstance(metadata, dict):
        body["metadata"] = {key: value for key, value in metadata.items() if key not in SERVER_METADATA}
    return body


def differences(before: Manifest, after: Manifest, with_status: bool = False) -> list[Location]:
    """Return where two objects differ. Order counts, an empty map counts, and known quantities compare by value."""
    kind = kinds.group_kind(after or before)
    return list(_differences(content(before, with_status), content(after, with_status), kind, ()))


class Difference(NamedTuple):
    path: Location
    old: Any  # or MISSING
    new: Any


def named_differences(before: Manifest, after: Manifest) -> list[Difference]:
    """Like `differences`, but a list's items go by their names, so that one of someone else's shifts no other."""
    old, new = _by_names(content(before)), _by_names(content(after))
    found = _differences(old, new, kinds.group_kind(after), ())
    return [Difference(path, _value_at(old, path), _value_at(new, path)) for path in found]


def _by_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _by_names(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    named = {item["name"]: item for item in value if isinstance(item, dict) and isinstance(item.get("name"), str)}
    return _by_names(named) if value and len(named) == len(value) else [_by_names(item) for item in value]


def _value_at(value: Any, path: Location) -> Any:
    for step in path:
        value = value.get(step, MISSING) if isinstance(value, dict) else value[step]
    return value


def same(left: Any, right: Any, kind: kinds.GroupKind, location: Location) -> bool:
    if not isinstance(left, (dict, list)):
        return _same_scalar(left, right, kind, location)
    return next(_differences(left, right, kind, location), None) is None


def pointer(location: Location) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in location)


def _differences(before: Any, after: Any, kind: kinds.GroupKind, location: Location) -> Iterator[Location]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from _differences(before.get(key, MISSING), after.get(key, MISSING), kind, (*location, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after)):
            yield from _differences(pair[0], pair[1], kind, (*location, index))
    elif not _same_scalar(before, after, kind, location):
        yield location


def _same_scalar(left: Any, right: Any, kind: kinds.GroupKind, location: Location) -> bool:
    if left == right:
        return isinstance(left, bool) == isinstance(right, bool)  # In Python True equals 1, but in JSON it does not.
    if not kinds.is_quantity(kind, tuple(step for step in location if isinstance(step, str))):
        return False
    value = value_of(str(left))
    return value is not None and value == value_of(str(right))
