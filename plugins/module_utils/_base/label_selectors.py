"""Label selectors as users write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .data import Manifest, dig, type_name
from .errors import InputError

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(
    rf"(?:(?=[^/]{{1,253}}/)[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*/)?{_NAME}"
)
_VALUE = re.compile(f"(?:{_NAME})?")
_TERM = re.compile(
    r"(?P<absent>!)\s*(?P<absent_key>\S+)"
    r"|(?P<key>[^\s=!()]+)(?:\s*(?P<sign>==?|!=)\s*(?P<value>\S*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}
_SELECTOR_FORMATS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
_MAX_SELECTOR = 10_000


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    @property
    def expression(self) -> Manifest:
        return {"key": self.key, "operator": self.operator, **({"values": list(self.values)} if self.values else {})}

    def admits(self, value: str | None) -> bool:
        """`value` is None for an absent label."""
        is_found = value in self.values if self.values else value is not None
        return is_found == (self.operator in ("In", "Exists"))


def parse_selector(selector: Any) -> list[Requirement]:
    """Take kubectl's syntax, a LabelSelector, or a mapping of labels."""
    try:
        if len(str(selector)) > _MAX_SELECTOR:
            raise InputError(f"it passes the limit of {_MAX_SELECTOR:,} characters.")
        if selector is not None and not isinstance(selector, (str, dict)):
            raise InputError(f"it must be text or a mapping, not {type_name(selector)}.")
        parsed = _from_mapping(selector) if isinstance(selector, dict) else _from_string(selector or "")
        return list(dict.fromkeys(map(_validated, parsed)))
    except InputError as error:
        raise InputError(f"label_selector: {error}") from None


def selector_text(requirements: Sequence[Requirement]) -> str:
    return ",".join(_SELECTOR_FORMATS[each.operator].format(each.key, ",".join(each.values)) for each in requirements)


def _from_string(text: str) -> Iterator[Requirement]:
    # A comma inside parentheses separates values, not terms.
    for term in re.split(r",(?![^()]*\))", text) if text.strip() else []:
        found = _TERM.fullmatch(term.strip())
        if not found:
            raise InputError(f"{term.strip()!r} is not of the form key=value, key!=value, key in (a,b), key or !key.")
        if found["absent"]:
            yield Requirement(found["absent_key"], "DoesNotExist")
        elif operator := found["sign"] or found["word"]:
            values = [found["value"]] if found["sign"] else found["values"].split(",")
            yield Requirement(found["key"], _OPERATORS[operator], tuple(value.strip() for value in values))
        else:
            yield Requirement(found["key"], "Exists")


def _from_mapping(selector: Manifest) -> Iterator[Requirement]:
    if not {"matchLabels", "matchExpressions"} & set(selector):
        selector = {"matchLabels": selector}
    labels = dig(selector, "matchLabels", default={})
    expressions = dig(selector, "matchExpressions", default=[])
    if set(selector) - {"matchLabels", "matchExpressions"} or (type(labels), type(expressions)) != (dict, list):
        raise InputError("it may hold a mapping matchLabels and a list matchExpressions, and nothing else.")
    yield from (Requirement(key, "In", (value,)) for key, value in labels.items())
    for index, expression in enumerate(expressions):
        operator = str(dig(expression, "operator"))
        values = dig(expression, "values", default=[])
        if operator not in _SELECTOR_FORMATS or not isinstance(values, list) or bool(values) != operator.endswith("In"):
            raise InputError(
                f"matchExpressions[{index}] needs the operator In or NotIn with values, or Exists or DoesNotExist."
            )
        yield Requirement(expression.get("key"), operator, tuple(values))


def _validated(requirement: Requirement) -> Requirement:
    if not isinstance(requirement.key, str) or not _KEY.fullmatch(requirement.key):
        raise InputError(f"{requirement.key!r} is not the key of a label.")
    for value in requirement.values:
        if not isinstance(value, str):
            raise InputError(f"the value of {requirement.key} must be text, not {type_name(value)}. Put it in quotes.")
        if not _VALUE.fullmatch(value):
            raise InputError(f"{value!r} is not the value of a label.")
    return requirement


def matches(selector: Iterable[Requirement], labels: Mapping[str, str]) -> bool:
    return all(term.admits(labels.get(term.key)) for term in selector)
