"""The option `rules`: settings for the objects that a rule matches."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, describe, key_text, with_metadata
from ...._base.errors import InputError
from ...._base.fields.ignored_fields import parse_path
from ...._base.quick_dataclass import dataclass
from ...._controller.wait_for import parse_wait_for
from ...._engine import CREATE_ONLY, KEEP, PHASE, Target, WaitFor, annotated_phase
from .matching import Match, Matcher


@dataclass(frozen=True)
class Rule:
    option: str  # for messages, as in rules[0]
    match: Match
    overrides: Mapping[str, bool]  # of the engine's options
    annotations: Mapping[str, bool]
    ignore_fields: Sequence[kinds.Path]
    skip: bool | None
    phase: int | None
    wait_for: WaitFor | None
    run_once: bool | None

    def applied_to(self, target: Target) -> Target:
        return target.changed(
            manifest=self._annotated(target.manifest),
            overrides={**target.overrides, **self.overrides},
            ignore_fields=(*target.ignore_fields, *self.ignore_fields),
            phase=target.phase if self.phase is None else self.phase,
            wait_for=self.wait_for or target.wait_for,
            runs_once=target.runs_once if self.run_once is None else self.run_once and target.kind == kinds.JOB,
        )

    def _annotated(self, manifest: Manifest) -> Manifest:
        annotations = {key: value for key, value in annotations_of(manifest).items() if key not in self.annotations}
        annotations.update({key: "true" for key, is_on in self.annotations.items() if is_on})
        return with_metadata(manifest, annotations=annotations)


class Rules(list[Rule]):
    """A task's rules, in their order."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        super().__init__(rules)
        self._matcher = Matcher([rule.match for rule in self])

    def matching(self, manifest: Manifest, namespace: str | None) -> list[Rule]:
        return [self[index] for index in self._matcher.matching(manifest, namespace)] if self else []


def parse_rules(entries: Sequence[Mapping[str, Any]], given_as_null: Collection[str] = ()) -> Rules:
    """Take the entries as the module's argument spec leaves them, and the paths of the options that were null."""
    for path in sorted(given_as_null):
        if re.match(r"rules\[\d+\]\.match\b", path):
            raise InputError(
                f"{path} is null, so the rule could match more than is meant. Give a value, or leave it out."
            )
    return Rules(_parse_rule(entry, f"rules[{index}]") for index, entry in enumerate(entries))


def is_skipped(rules: Sequence[Rule]) -> bool:
    """Whether the rules that match an object leave it out. A later rule wins."""
    return next((rule.skip for rule in reversed(rules) if rule.skip is not None), False)


def with_annotated_phase(target: Target) -> Target:
    if PHASE not in annotations_of(target.manifest):
        return target
    if (phase := annotated_phase(target.manifest)) is None:
        raise InputError(f'{describe(target.manifest)}: the annotation {PHASE} must be an integer, such as "-1".')
    return target.changed(phase=phase)


def _parse_rule(entry: Mapping[str, Any], option: str) -> Rule:
    def given(**values: bool | None) -> dict[str, bool]:
        return {name: value for name, value in values.items() if value is not None}

    match = {key: value for key, value in entry["match"].items() if value is not None}
    labels = {key: key_text(value) for key, value in match.pop("labels", {}).items()}
    is_replace = None if entry["strategy"] is None else entry["strategy"] == "replace"
    return Rule(
        option,
        Match(match, labels),
        overrides=given(recreate=entry["recreate"], wait=entry["wait"], replace=is_replace),
        annotations=given(**{KEEP: entry["keep"], CREATE_ONLY: entry["create_only"]}),
        ignore_fields=[parse_path(path, f"{option}.ignore_fields") for path in entry["ignore_fields"] or []],
        skip=entry["skip"],
        phase=entry["phase"],
        wait_for=None if entry["wait_for"] is None else parse_wait_for(entry["wait_for"], f"{option}.wait_for"),
        run_once=entry["run_once"],
    )
