"""The rule files of a VMAlert."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ...._base.data import Manifest, dig
from ..core.admission import Candidate, Rank, by_age, fits
from ..core.loaded import Loaded, Stored, own_holder, stored_text
from ..core.references import LONGEST_FILE_NAME
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..core.selection import select
from ..core.selectors import selects_any
from ..core.yaml_text import parse_yaml
from .groups import groups_of
from .packing import File, Group, Place, Placement, pack, placement_in
from .program import Vmalert, vmalert_of

# Finding the VMRule that passes the limit means packing several times. After so many, all later ones are broken.
_MOST_SEARCHES = 8


def generate(parent: Scope, spec: Manifest) -> Configuration:
    stored_files = lru_cache(maxsize=1)(lambda: _stored_files(parent))
    loaded = Loaded(parent, ["VMRule"], lambda: _stored(parent, stored_files()))
    selected_objects = select(parent, spec, "VMRule", "rule", loaded)
    if parent.faults or not selects_any(spec, "rule"):
        return Configuration.of(parent, [], [])
    vmalert = vmalert_of(parent, spec)
    candidates = [_candidate(parent.scope_of(selected), parent, vmalert) for selected in selected_objects]
    candidates = loaded.completed(candidates, _candidate_as_loaded)
    if parent.run.folder_of:
        documents = [_file_of_selected(each) for each in candidates if not each.scope.faults and each.items]
    else:
        files = _admitted_files(parent, candidates, placement_in(stored_files()), loaded.rank)
        documents = [_document(parent, _config_map_name(parent, at.config_map), at.key, file) for at, file in files]
    return Configuration.of(parent, documents, [each.scope for each in candidates])


def validate_selected(scope: Scope, parents_spec: Manifest | None) -> None:
    _with_groups(scope, groups_of(scope, Vmalert() if parents_spec is None else vmalert_of(scope, parents_spec)))


def _candidate(scope: Scope, parent: Scope, vmalert: Vmalert) -> Candidate:
    groups = groups_of(scope, vmalert)
    if not vmalert.has_notifier:
        groups = _without(groups, "alert", "notifier", scope, parent)
    if not vmalert.has_remote_write:
        groups = _without(groups, "record", "remoteWrite", scope, parent)
    return _with_groups(scope, groups)


def _without(groups: list[Manifest], key: str, lack: str, scope: Scope, parent: Scope) -> list[Manifest]:
    """vmalert does not start on a rule whose result it has nowhere to send."""
    if not any(key in rule for group in groups for rule in group["rules"]):
        return groups
    kind = "alerting" if key == "alert" else "recording"
    parent.note(f"It has no {lack}, so the {kind} rules that it selects are left out.")
    scope.notes.append(f"The {parent.kube_object} has no {lack}, so the {kind} rules are left out.")
    kept = [{**group, "rules": [rule for rule in group["rules"] if key not in rule]} for group in groups]
    return [group for group in kept if group["rules"]]


def _with_groups(scope: Scope, groups: list[Manifest]) -> Candidate:
    candidate = Candidate(scope)
    key = scope.kube_object.key
    candidate.items = _groups(scope, candidate.write(groups), candidate.texts)
    budget = scope.run.settings.config_data_budget_bytes
    if scope.run.folder_of:
        if len(f"{key}.yaml") > LONGEST_FILE_NAME:
            scope.refuse(f"would be stored under a name of more than {LONGEST_FILE_NAME} characters.")
    elif not all(fits(group.text, budget) for group in candidate.items):
        scope.refuse(f"has a group that alone passes the limit of {budget:,} compressed bytes.", "groups")
    return candidate


def _candidate_as_loaded(scope: Scope, texts: list[str]) -> Candidate:
    return Candidate(scope, _groups(scope, parse_yaml("".join(texts)), texts), texts)


def _groups(scope: Scope, groups: Sequence[Manifest], texts: Sequence[str]) -> list[Group]:
    key = scope.kube_object.key
    return [
        Group(key, scope.run.writer.scalar(group.get("name")), group, f"# {key}\n{text}")
        for group, text in zip(groups, texts)
    ]


def _admitted_files(parent: Scope, candidates: Sequence[Candidate], stored: Placement, rank: Rank) -> list[File]:
    settings = parent.run.settings
    most = settings.max_rule_config_maps
    fault = f"do not fit beside those of the other objects in the {most} ConfigMaps that a VMAlert may have."

    def files_of(chosen: Sequence[Candidate]) -> list[File]:
        in_order = sorted(chosen, key=lambda each: each.scope.kube_object.key)
        groups = [group for each in in_order for group in each.items]
        return pack(groups, stored, settings.config_data_budget_bytes, most)

    def overflows(files: Sequence[File]) -> bool:
        return files[-1].place.config_map >= most

    searches = 0
    while overflows(files := files_of(queue := by_age(candidates))):
        searches += 1
        queue.sort(key=rank)
        first = bisect_left(range(1, len(queue)), True, key=lambda count: overflows(files_of(queue[:count])))
        for candidate in queue[first : first + 1 if searches < _MOST_SEARCHES else None]:
            candidate.scope.refuse(fault, "groups")
    return files


def _config_map_name(parent: Scope, number: int) -> str:
    return f"vm-{parent.kube_object.name}-rulefiles-{number}"


def _stored_files(parent: Scope) -> dict[Place, str]:
    texts = {}
    for number in range(parent.run.settings.max_rule_config_maps):
        if not (holder := own_holder(parent, "ConfigMap", _config_map_name(parent, number))):
            break
        keys = dig(holder.manifest, "binaryData")
        places = [Place(number, slot) for slot in range(len(keys) if isinstance(keys, dict) else 0)]
        texts.update({place: stored_text(holder, place.key) for place in places})
    return texts


def _stored(parent: Scope, files: Mapping[Place, str]) -> Stored:
    return Stored.of_items(own_holder(parent, "ConfigMap", _config_map_name(parent, 0)), "VMRule", files.values())


def _document(scope: Scope, name: str, key: str, groups: Sequence[Group]) -> Document:
    text = scope.run.writer.with_items({}, "groups", [group.text for group in groups])
    return Document("ConfigMap", name, key, {"groups": [group.data for group in groups]}, text, True)


def _file_of_selected(candidate: Candidate) -> Document:
    selected = candidate.scope.kube_object
    document = _document(candidate.scope, selected.name, f"{selected.namespace}_{selected.name}.yaml", candidate.items)
    document.source = selected
    return document
