"""Judges the flags that a component gets, and finds the field behind each that its program would refuse."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Tuple, Union

from ..core.names import Name, names_in, why_absent
from ..core.versions import Version
from ..parents.components import CLUSTERS, ROLES
from ..workloads.flags import text_of
from ..workloads.images import main_image, version_of
from ..workloads.pod_builder import PodBuilder
from .flag_names import FLAGS
from .flag_sets import Values, faults_together
from .flag_values import items_of, value_fault

Path = Tuple[Union[str, int], ...]
_SECTIONS = {kind.path(role)[0] for kind in CLUSTERS.values() for role in ROLES.values()}
# The databases of logs and traces share most of their flags, and the table is too old to refuse any.
_LIKE_VLSINGLE = ("vlogs", "vlstorage", "vlselect", "vlinsert", "vtsingle", "vtstorage", "vtselect", "vtinsert")
# The kubelet, the program or we put something else in the place of these.
_VARIABLE = re.compile(r"\$\(|%\{|%SHARD_NUM%")
_COMMUNITY_IMAGE = re.compile(r"(^|/)victoriametrics/[a-z-]+:v[0-9.]+(-cluster)?(-scratch)?(@|$)")


class _Flag(NamedTuple):
    name: str
    value: str | None
    key: str | None = None  # in extraArgs


@cache
def _table_of(program: str) -> dict[str, list[Name]]:
    table: dict[str, list[Name]] = {}
    for programs, words in FLAGS.items():
        for each in names_in(words) if program in programs.split() else ():
            table.setdefault(each.name, []).append(each)
    return table


def check_flags(builder: PodBuilder) -> None:
    program = "vlsingle" if builder.container_name in _LIKE_VLSINGLE else builder.container_name
    if not _table_of(program):
        return
    version = version_of(builder, program)
    flags = _flags_of(builder, program)
    faults = builder.parent.scope.faults
    values = {"httpListenAddr": [f":{builder.port}"]}
    variable = set()
    for flag in flags:
        type_name = _type_of(flag, builder, program, version)
        if type_name is None:
            continue
        text = "true" if flag.value is None else flag.value
        items = items_of(text) if type_name.startswith("[") and program != "alertmanager" else [text]
        values[flag.name] = items
        for item in items:
            if _VARIABLE.search(item):
                variable.add(flag.name)
            elif fault := _fault_of(flag, type_name, item, program, version):
                _report(builder, flag, fault, item)
    # With variables in the environment, any flag may have a value that is not seen here.
    if builder.parent.scope.faults > faults or builder.section.get("extraEnvs") or builder.section.get("extraEnvsFrom"):
        return
    if program in ("vminsert", "vmselect") and "storageNode" not in values and "vmstorage" not in builder.parent.spec:
        builder.warn("does not start without vmstorage, or storage nodes of its own.")
    for name, fault in faults_together(builder, program, Values(values), version):
        if name not in variable:
            _report(builder, next(flag for flag in reversed(flags) if flag.name == name), fault)


def _flags_of(builder: PodBuilder, program: str) -> list[_Flag]:
    extra = []
    for key, value in builder.extra_args.items():
        name, equals, rest = f"{key.removeprefix('-')}={value}".partition("=")
        extra.append(_Flag(name, rest, key))
    replaced = {flag.name for flag in extra}
    generated = (each.lstrip("-").partition("=") for each in builder.flags)
    return [
        *(_Flag(name, value if equals else None) for name, equals, value in generated if name not in replaced),
        *extra,
    ]


def _type_of(flag: _Flag, builder: PodBuilder, program: str, version: Version) -> str | None:
    """Return None for a flag that the program lacks, or that we do not know."""
    table = _table_of(program)
    known = next((each for each in table.get(flag.name, ()) if each.is_in(version)), None)
    if known and known.type == "enterprise" and _is_community(builder, version):
        _report(builder, flag, f"needs an enterprise {program}, and the image is of the community edition.")
    if known:
        return known.type
    if _VARIABLE.search(flag.name):
        return None
    names = [each for entries in table.values() for each in entries]
    if program == "vlsingle":
        # The table is far older than its default image, so only a likely slip is worth a word.
        if flag.key and (nearest := difflib.get_close_matches(flag.name[:100], table, n=1, cutoff=0.9)):
            _report(builder, flag, f"is no flag that we know. Did you mean {nearest[0]}?", is_sure=False)
        return None
    fault, is_sure = why_absent(flag.name, "flag", names, program, version)
    if is_sure and flag.key and flag.name not in table and not _is_community(builder, version):
        fault, is_sure = f"{fault} Only the enterprise edition may have it.", False
    _report(builder, flag, fault, is_sure=is_sure)
    return None


def _is_community(builder: PodBuilder, version: Version) -> bool:
    """A licence makes no enterprise build of a tag that the parent names."""
    if not version.is_enterprise:
        return version.is_within_tables
    return bool(_COMMUNITY_IMAGE.search(builder.overriding_image or main_image(builder)))


def _fault_of(flag: _Flag, type_name: str, item: str, program: str, version: Version) -> str | None:
    if program == "alertmanager" and type_name == "bool" and flag.value is not None:
        return "takes no value, so extraArgs cannot set it. Give the container its own args."
    return value_fault(program, flag.name, type_name, item, version)


def _report(builder: PodBuilder, flag: _Flag, fault: str, item: str | None = None, is_sure: bool = True) -> None:
    """No message quotes a value, which may be a password."""
    scope = builder.parent.scope
    report = scope.refuse if is_sure else scope.warn
    if flag.key is not None:
        report(fault, *builder.component.path, "extraArgs", flag.key)
    else:
        report(f"gives the flag -{flag.name}, which {fault}", *_field_of(builder, flag, item))


def _field_of(builder: PodBuilder, flag: _Flag, item: str | None) -> Path:
    """Return the field whose value is in the flag, and of several the one whose name is the most like the flag's."""
    texts = [each for each in items_of(flag.value or "") if each] if item is None else [item]
    own = builder.component.path
    others = {key: value for key, value in builder.parent.spec.items() if own and key not in _SECTIONS}

    def rank(leaf: tuple[Path, str]) -> tuple[bool, float]:
        path, value = leaf
        name = ".".join(step for step in path if isinstance(step, str))
        likeness = difflib.SequenceMatcher(None, name.lower(), flag.name.lower()).ratio()
        return any(value == text or (value and value in text and likeness > 0.4) for text in texts), likeness

    leaves = [*_leaves(builder.section, own), *_leaves(others, ())]
    return max(leaves, key=rank, default=(own, ""))[0]


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if not isinstance(value, (dict, list)):
        yield path, text_of(value)
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if step != "extraArgs":
            yield from _leaves(item, (*path, step))
