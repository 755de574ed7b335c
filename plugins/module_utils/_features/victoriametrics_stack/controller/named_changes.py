"""Names the jobs, rule groups, receivers, routes and users that a change of a document adds, removes or alters.

The documents hold credentials, so only the names of items and of their keys are told, and never another value.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...._base.data import Manifest, dig
from ...._base.errors import InputError
from ...._engine import one_line
from ..core.loaded import stored_text
from ..core.objects import KubeObject
from ..core.yaml_text import parse_yaml

_DOCUMENT = re.compile(r"(vmagent|scrape|alertmanager|config)\.yaml\.gz|jobs\.yaml|rules(-[0-9]+)?\.yaml")
# An item of a list that is not indented, with the comment before it.
_ITEM = re.compile(r"^(?:# \S+/\S+\n)?- .*\n(?:(?: .*)?\n)*", re.MULTILINE)
_OWNER = re.compile(r"^(?:# (\S+/\S+)\n)?- ", re.MULTILINE)
_KEY = re.compile(r"[a-z][a-z0-9_]{0,63}")
# For each list, what its items are called and which key names them.
_LISTS = {
    "scrape_configs": ("job", "job_name"),
    "groups": ("rule group", "name"),
    "receivers": ("receiver", "name"),
    "time_intervals": ("time interval", "name"),
    "mute_time_intervals": ("time interval", "name"),
}
_MOST_LINES = 1000
_LONGEST_LINE = 400


def named_changes(before: Manifest | None, after: Manifest | None) -> list[str]:
    """Return a line for each item, which starts with + if it comes, - if it goes and ~ if it changes."""
    kind = (after or before or {}).get("kind")
    if kind not in ("Secret", "ConfigMap"):
        return []
    section = "data" if kind == "Secret" else "binaryData"
    keys = sorted({key for side in (before, after) for key in dig(side, section, default={})})
    old, new = (
        [stored_text(KubeObject(side or {}), key) for key in keys if _DOCUMENT.fullmatch(key)]
        for side in (before, after)
    )
    try:
        lines = list(_lines(*_items_that_differ(old, new)))
    except InputError:
        return ["Its documents cannot be compared, since one of them is not valid YAML."]
    more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return [*(one_line(line, _LONGEST_LINE) for line in lines[:_MOST_LINES]), *more]


def _lines(old: Manifest, new: Manifest) -> Iterator[str]:
    for name in sorted({*old, *new}):
        if name not in old or name not in new:
            yield f"{'+' if name in new else '-'} {name}"
        elif old[name] != new[name]:
            keys = _keys_that_differ(old[name], new[name])
            yield f"~ {name}{': ' if keys else ''}{', '.join(keys)}"


def _keys_that_differ(old: Any, new: Any) -> list[str]:
    if not isinstance(old, dict) or not isinstance(new, dict):
        return []
    return sorted(key for key in {*old, *new} if old.get(key) != new.get(key) and _KEY.fullmatch(str(key)))


def _items_that_differ(old: list[str], new: list[str]) -> tuple[Manifest, Manifest]:
    """Of thousands of jobs few change, so those whose text is the same are not even parsed."""
    same = set(_ITEM.findall("".join(old))) & set(_ITEM.findall("".join(new)))
    same = {item for item in same if not re.search(r"[-:] &", item)}  # Another item may use its anchor.
    sides = [[_ITEM.sub(lambda item: "" if item[0] in same else item[0], text) for text in side] for side in (old, new)]
    parsed = [[_parsed(text) for text in side] for side in sides]
    owners = {
        _login_of(user): owner
        for text, document in zip([*sides[0], *sides[1]], [*parsed[0], *parsed[1]])
        for owner, user in zip(_OWNER.findall(text), _mappings(document.get("users")))
        if owner
    }
    before, after = (_by_name(item for each in side for item in _items_of(each, owners)) for side in parsed)
    return before, after


def _parsed(text: str) -> Manifest:
    document = parse_yaml(text)
    if isinstance(document, list):  # the jobs that did not fit into the first Secret
        return {"scrape_configs": document}
    return document if isinstance(document, dict) else {}


def _items_of(document: Manifest, owners: dict[str, str]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if key in _LISTS:
            word, name = _LISTS[key]
            yield from ((f"{word} {item.get(name)}", item) for item in _mappings(value))
        elif key == "users":
            # A user name may be a credential, so a user is known by its VMUser.
            for user in _mappings(value):
                yield f"user {owners.get(_login_of(user)) or user.get('name') or '(unnamed)'}", user
        elif key == "route" and isinstance(value, dict):
            yield "top route", {**value, "routes": None}
            yield from ((f"route to {route.get('receiver')}", route) for route in _mappings(value.get("routes")))
        elif key == "unauthorized_user" and isinstance(value, dict):
            yield "unauthorized user", {**value, "url_map": None}
            for route in _mappings(value.get("url_map")):
                yield f"unauthorized route {route.get('src_paths') or route.get('src_hosts') or ''}".rstrip(), route
        elif value not in ([], {}) and _KEY.fullmatch(str(key)):
            yield f"section {key}", value


def _by_name(items: Iterator[tuple[str, Any]]) -> Manifest:
    seen: Counter[str] = Counter()
    named = {}
    for name, item in items:
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} (number {seen[name]})"] = item
    return named


def _login_of(user: Manifest) -> str:
    """The operator's document does not say whose a user is. This finds the same user in ours."""
    return str([user.get(key) for key in ("name", "username", "bearer_token", "jwt")])


def _mappings(value: Any) -> list[Manifest]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
