"""The rule files of a VMAlert."""

from __future__ import annotations

import base64
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ...._base.data import Manifest, dig
from ..core.admission import Candidate, by_age, fits
from ..core.objects import GROUP
from ..core.references import LONGEST_FILE_NAME, find
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..core.selectors import select, selects_any
from .groups import groups_of
from .packing import Group, Placement, pack, placement_in

KEY = "rules.yaml"
_DEDUPLICATE = f"{GROUP}/vmalert-deduplicate-rules"
_MAX_STORED_BYTES = 64 * 2**20
# Finding the VMRule that passes the limit means packing several times. After so many, all younger ones are broken.
_MOST_SEARCHES = 8


def has_notifier(spec: Manifest) -> bool:
    flags = {"notifier.url", "notifier.config", "notifier.blackhole"} & set(spec.get("extraArgs", ()))
    return bool(flags or spec.get("notifiers")) or "notifier" in spec or "notifierConfigRef" in spec


def generate(parent: Scope, spec: Manifest) -> Configuration:
    selected_objects = select(parent, spec, "VMRule", "rule")
    if parent.faults or not selects_any(spec, "rule"):
        return Configuration.of(parent, [], [])
    candidates = [_candidate(parent.scope_of(selected), parent, spec) for selected in selected_objects]
    if parent.run.folder_of:
        documents = [_file_of_selected(each) for each in candidates if not each.scope.faults and each.items]
    else:
        files = _admitted_files(parent, candidates)
        documents = [_document(parent, _config_map_name(parent, number), file) for number, file in enumerate(files)]
    return Configuration.of(parent, documents, [each.scope for each in candidates])


def validate_selected(scope: Scope) -> None:
    _with_groups(scope, groups_of(scope))


def _candidate(scope: Scope, parent: Scope, spec: Manifest) -> Candidate:
    groups = groups_of(
        scope, bool(parent.kube_object.annotations.get(_DEDUPLICATE)), spec.get("enforcedNamespaceLabel", "")
    )
    if not has_notifier(spec):
        if any("alert" in rule for group in groups for rule in group["rules"]):
            parent.warn("has no notifier, so the alerting rules that it selects are left out.")
        groups = [{**group, "rules": [rule for rule in group["rules"] if "record" in rule]} for group in groups]
        groups = [group for group in groups if group["rules"]]
    return _with_groups(scope, groups)


def _with_groups(scope: Scope, groups: list[Manifest]) -> Candidate:
    candidate = Candidate(scope)
    key = scope.kube_object.key
    candidate.items = [
        Group(key, scope.run.writer.scalar(group["name"]), group, f"# {key}\n{text}")
        for group, text in zip(candidate.write(groups), candidate.texts)
    ]
    budget = scope.run.settings.config_data_budget_bytes
    if scope.run.folder_of:
        if len(f"{key}.yaml") > LONGEST_FILE_NAME:
            scope.refuse(f"would be stored under a name of more than {LONGEST_FILE_NAME} characters.")
    elif not all(fits(group.text, budget) for group in candidate.items):
        scope.refuse(f"has a group that alone passes the limit of {budget:,} compressed bytes.", "groups")
    return candidate


def _admitted_files(parent: Scope, candidates: Sequence[Candidate]) -> list[Sequence[Group]]:
    settings = parent.run.settings
    most = settings.max_rule_config_maps
    fault = f"do not fit beside those of older objects in the {most} ConfigMaps that a VMAlert may have."
    stored = _stored_placement(parent)

    def files_of(chosen: Sequence[Candidate]) -> list[Sequence[Group]]:
        in_order = sorted(chosen, key=lambda each: each.scope.kube_object.key)
        return pack([group for each in in_order for group in each.items], stored, settings.config_data_budget_bytes)

    uses: Counter[str] = Counter()
    for candidate in by_age(candidates):
        if any(uses[group.quoted_name] == most for group in candidate.items):
            candidate.scope.refuse(f"{fault} Each use of a group's name takes one.", "groups")
        else:
            uses.update(group.quoted_name for group in candidate.items)
    searches = 0
    while len(files := files_of(queue := by_age(candidates))) > most:
        searches += 1
        first = bisect_left(range(1, len(queue)), True, key=lambda count: len(files_of(queue[:count])) > most)
        for candidate in queue[first : first + 1 if searches < _MOST_SEARCHES else None]:
            candidate.scope.refuse(fault, "groups")
    return files


def _config_map_name(parent: Scope, number: int) -> str:
    return f"vm-{parent.kube_object.name}-rulefiles-{number}"


def _stored_placement(parent: Scope) -> Placement:
    texts = {}
    for number in range(parent.run.settings.max_rule_config_maps if parent.reads else 0):
        stored = find(
            "ConfigMap", parent.kube_object.namespace, _config_map_name(parent, number), parent, is_optional=True
        )
        if stored is None:
            break
        # A ConfigMap that someone has damaged only loses its placement.
        with suppress(ValueError, TypeError, zlib.error):
            content = base64.b64decode(dig(stored.manifest, "binaryData", KEY))
            texts[number] = zlib.decompressobj(wbits=31).decompress(content, _MAX_STORED_BYTES).decode()
    return placement_in(texts)


def _document(scope: Scope, name: str, groups: Sequence[Group]) -> Document:
    text = scope.run.writer.with_items({}, "groups", [group.text for group in groups])
    return Document("ConfigMap", name, KEY, {"groups": [group.data for group in groups]}, text, True)


def _file_of_selected(candidate: Candidate) -> Document:
    selected = candidate.scope.kube_object
    document = _document(candidate.scope, selected.name, candidate.items)
    document.key = f"{selected.namespace}_{selected.name}.yaml"
    document.source = selected
    return document
