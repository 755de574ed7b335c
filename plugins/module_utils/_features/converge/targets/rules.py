"""The option `rules`: settings for the objects that a rule matches."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, describe, key_text, labels_of, with_metadata
from ...._base.errors import InputError
from ...._base.fields.ignored_fields import parse_path
from ...._controller.wait_for import parse_wait_for
from ...._engine import CREATE_ONLY, KEEP, PHASE, Target, WaitFor, annotated_phase


@dataclass(frozen=True)
class Rule:
    option: str  # for messages, as in rules[0]
    patterns: Mapping[str, str]  # by api_version, kind, namespace and name
    labels: Mapping[str, str]
    overrides: Mapping[str, bool]  # of the engine's options
    annotations: Mapping[str, bool]
    ignore_fields: Sequence[kinds.Path]
    skip: bool | None
    phase: int | None
    wait_for: WaitFor | None
    run_once: bool | None

    def matches(self, manifest: Manifest, namespace: str | None) -> bool:
        values = {
            "api_version": manifest["apiVersion"],
            "kind": manifest["kind"],
            "namespace": namespace or "",
            "name": manifest["metadata"]["name"],
        }
        has_labels = self.labels.items() <= labels_of(manifest).items()
        return has_labels and all(fnmatchcase(values[key], pattern) for key, pattern in self.patterns.items())

    def applied_to(self, target: Target) -> Target:
        annotations = {
            key: value for key, value in annotations_of(target.manifest).items() if key not in self.annotations
        }
        annotations.update({key: "true" for key, is_on in self.annotations.items() if is_on})
        return replace(
            target,
            manifest=with_metadata(target.manifest, annotations=annotations),
            overrides={**target.overrides, **self.overrides},
            ignore_fields=(*target.ignore_fields, *self.ignore_fields),
            phase=target.phase if self.phase is None else self.phase,
            wait_for=self.wait_for or target.wait_for,
            runs_once=target.runs_once if self.run_once is None else self.run_once and target.kind == kinds.JOB,
        )


def parse_rules(entries: Sequence[Mapping[str, Any]], given_as_null: Collection[str] = ()) -> list[Rule]:
    """Take the entries as the module's argument spec leaves them, and the paths of the options that were null."""
    for path in sorted(given_as_null):
        if re.match(r"rules\[\d+\]\.match\b", path):
            raise InputError(
                f"{path} is null, so the rule could match more than is meant. Give a value, or leave it out."
            )
    return [_parse_rule(entry, f"rules[{index}]") for index, entry in enumerate(entries)]


def is_skipped(rules: Sequence[Rule]) -> bool:
    """Whether the rules that match an object leave it out. A later rule wins."""
    return next((rule.skip for rule in reversed(rules) if rule.skip is not None), False)


def with_annotated_phase(target: Target) -> Target:
    if PHASE not in annotations_of(target.manifest):
        return target
    if (phase := annotated_phase(target.manifest)) is None:
        raise InputError(f'{describe(target.manifest)}: the annotation {PHASE} must be an integer, such as "-1".')
    return replace(target, phase=phase)


def _parse_rule(entry: Mapping[str, Any], option: str) -> Rule:
    def given(**values: bool | None) -> dict[str, bool]:
        return {name: value for name, value in values.items() if value is not None}

    match = {key: value for key, value in entry["match"].items() if value is not None}
    labels = {key: key_text(value) for key, value in match.pop("labels", {}).items()}
    is_replace = None if entry["strategy"] is None else entry["strategy"] == "replace"
    return Rule(
        option,
        match,
        labels,
        overrides=given(recreate=entry["recreate"], wait=entry["wait"], replace=is_replace),
        annotations=given(**{KEEP: entry["keep"], CREATE_ONLY: entry["create_only"]}),
        ignore_fields=[parse_path(path, f"{option}.ignore_fields") for path in entry["ignore_fields"] or []],
        skip=entry["skip"],
        phase=entry["phase"],
        wait_for=None if entry["wait_for"] is None else parse_wait_for(entry["wait_for"], f"{option}.wait_for"),
        run_once=entry["run_once"],
    )
