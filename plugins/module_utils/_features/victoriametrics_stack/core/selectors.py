"""Label selectors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from ...._base.data import Manifest, is_object_name
from ...._base.field_tables import TEXT_MAP, TEXTS, each, object_of, rows
from .scope import Scope

_NAME = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_FORMATS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
_NOT_A_KEY = "is not the key of a label."
_NOT_A_VALUE = "is not the value of a label: at most 63 letters, digits, '-', '_' and '.'."


@lru_cache(maxsize=1024)
def _is_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return bool(_NAME.fullmatch(name)) and (not slash or is_object_name(prefix))


def check_selector(source: Manifest, selector: Manifest, scope: Scope) -> None:
    for key, value in selector.get("matchLabels", {}).items():
        if not _is_key(key):
            scope.refuse(_NOT_A_KEY, "matchLabels", key)
        elif value and not _NAME.fullmatch(value):
            scope.refuse(_NOT_A_VALUE, "matchLabels", key)
    for index, term in enumerate(selector.get("matchExpressions", ())):
        at = ("matchExpressions", index)
        if not _is_key(term["key"]):
            scope.refuse(_NOT_A_KEY, *at, "key")
        if term["operator"] not in _FORMATS:
            scope.refuse(f"must be one of {', '.join(_FORMATS)}.", *at, "operator")
        elif bool(term["values"]) != term["operator"].endswith("In"):
            scope.refuse("must have items for In and NotIn, and none for Exists and DoesNotExist.", *at, "values")
        for position, value in enumerate(term["values"]):
            if value and not _NAME.fullmatch(value):
                scope.refuse(_NOT_A_VALUE, *at, "values", position)


_TERM = object_of({**rows("key* operator*"), **rows("values", TEXTS)}, "key operator", always={"values": ()})
SELECTOR_FIELDS = {**rows("matchLabels", TEXT_MAP), **rows("matchExpressions", each(_TERM))}
SELECTOR = object_of(SELECTOR_FIELDS, finish=[check_selector])


def matches(selector: Manifest, labels: Mapping[str, str]) -> bool:
    return all(labels.get(key) == value for key, value in selector.get("matchLabels", {}).items()) and all(
        (labels.get(term["key"]) in term["values"] if term["values"] else term["key"] in labels)
        == (term["operator"] in ("In", "Exists"))
        for term in selector.get("matchExpressions", ())
    )


def selector_text(selector: Manifest) -> str:
    """Return the selector as the API server's `labelSelector` takes it."""
    terms = [(key, f"{key}={value}") for key, value in selector.get("matchLabels", {}).items()]
    for term in selector.get("matchExpressions", ()):
        terms.append((term["key"], _FORMATS[term["operator"]].format(term["key"], ",".join(sorted(term["values"])))))
    return ",".join(text for key, text in sorted(terms, key=lambda pair: pair[0]))


def selects_any(spec: Manifest, prefix: str) -> bool:
    return f"{prefix}Selector" in spec or f"{prefix}NamespaceSelector" in spec or bool(spec.get("selectAllByDefault"))
