"""The option `rules`: settings for the objects that a rule matches."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from ..._data import key_text, labels_of
from ..._errors import InputError
from ..model import Target, WaitFor
from ..plan.ignored_fields import split_path


@dataclass(frozen=True)
class Rule:
    patterns: Mapping[str, str]  # by api_version, kind, namespace and name
    labels: Mapping[str, str]
    wait_for: WaitFor | None

    def matches(self, target: Target) -> bool:
        resource = target.resource
        values = {
            "api_version": resource.api_version,
            "kind": resource.kind,
            "namespace": target.namespace or "",
            "name": target.name,
        }
        has_labels = self.labels.items() <= labels_of(target.manifest).items()
        return has_labels and all(fnmatchcase(values[key], pattern) for key, pattern in self.patterns.items())


def parse_rules(entries: Sequence[Mapping[str, Any]]) -> list[Rule]:
    """Take the entries as the module's argument spec leaves them."""
    rules = []
    for index, entry in enumerate(entries):
        match = {key: value for key, value in entry["match"].items() if value is not None}
        labels = {key: key_text(value) for key, value in match.pop("labels", {}).items()}
        wait_for = None if entry["wait_for"] is None else _parse_wait_for(entry["wait_for"], f"rules[{index}].wait_for")
        rules.append(Rule(match, labels, wait_for))
    return rules


def with_rules(targets: Sequence[Target], rules: Sequence[Rule], warn: Callable[[str], None]) -> list[Target]:
    """Return the targets as the rules leave them. A later rule wins."""
    result = list(targets)
    for index, rule in enumerate(rules):
        matched = [position for position, target in enumerate(targets) if rule.matches(target)]
        if not matched:
            warn(f"rules[{index}] matches no object of the input.")
        for position in matched:
            result[position] = replace(result[position], wait_for=rule.wait_for or result[position].wait_for)
    return result


def _parse_wait_for(given: Mapping[str, Any], option: str) -> WaitFor:
    keys = {key for key, value in given.items() if value is not None}
    if keys in ({"condition"}, {"condition", "status"}) and given["condition"]:
        # YAML reads an unquoted True as a boolean, but a condition's status is the string "True".
        return WaitFor(str(True if given["status"] is None else given["status"]).capitalize(), given["condition"])
    if keys != {"path", "value"}:
        raise InputError(f"{option} needs either condition, with an optional status, or path and value.")
    if not (path := split_path(given["path"])):
        raise InputError(f"{option}.path is not a path. Write status.phase or /status/phase.")
    if isinstance(given["value"], (dict, list)):
        raise InputError(f"{option}.value must be a string, a number or a boolean.")
    return WaitFor(key_text(given["value"]), path=path)
