"""Applies `helm[].patches` to a rendered revision, with the real kustomize, so that the record has them too."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...._base.data import Manifest, annotations_of, dig, group_of, with_annotations, with_metadata
from ...._base.documents import Text, decoded, load
from ...._base.errors import InputError
from ...._base.yaml_reader import read_documents
from ...._engine import OUR_PREFIX, without_records
from ..sources.anonymous_files import AnonymousFiles
from ..sources.kustomize import build_command, recognised_in
from ..sources.programs import run_program
from .revision import Part, Revision, part_for, written_identity

_POSITION = f"{OUR_PREFIX}position"  # only while kustomize has the object
_TARGET_KEYS = ("group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector")


def parse_patch(entry: Mapping[str, Any], option: str) -> Manifest:
    """Return an entry of a kustomization's `patches`. A strategic merge patch may be its own target."""
    patch = entry["patch"]
    if isinstance(patch, str):
        documents = [each for line, each in read_documents(patch, f"{option}.patch", lambda warning: None) if each]
        patch = documents[0] if len(documents) == 1 else None
    if not patch or not isinstance(patch, (dict, list)):
        raise InputError(f"{option}.patch must be one strategic merge patch, or the list of a JSON patch.")
    target = dict(entry["target"] or {})
    if unknown := [key for key, value in target.items() if key not in _TARGET_KEYS or not isinstance(value, str)]:
        raise InputError(f"{option}.target.{unknown[0]} must be text under one of: {', '.join(_TARGET_KEYS)}.")
    if not target:
        if not (isinstance(patch, dict) and patch.get("kind") and dig(patch, "metadata", "name")):
            raise InputError(f"{option} needs a target, or a patch with a kind and a name.")
        target = {"group": group_of(patch), "kind": patch["kind"], "name": patch["metadata"]["name"]}
    if isinstance(patch, dict):  # kustomize wants both, though it goes by the target.
        metadata = patch.get("metadata") if isinstance(patch.get("metadata"), dict) else {}
        patch = {"apiVersion": "v1", "kind": "Any", **patch, "metadata": {"name": "any", **(metadata or {})}}
    return {"patch": patch, "target": target}


def patched(revision: Revision, patches: Sequence[Manifest], environ: Mapping[str, str], folder: Path) -> Revision:
    """A document that no patch changes keeps its text."""

    def of(parts: Sequence[Part]) -> list[Part]:
        before = [[each.manifest for each in revision.documents([part])] for part in parts]
        after = _patched(
            [each for manifests in before for each in manifests], patches, environ, folder, revision.origin
        )
        results = iter(after)
        new = [list(filter(None, (next(results) for each in manifests))) for manifests in before]
        return [part if old == now else part_for(part.template, now) for part, old, now in zip(parts, before, new)]

    count = len(revision.parts)
    parts = of([*revision.parts, *revision.hook_parts])
    hooks = [{**hook, "manifest": part.text} for hook, part in zip(revision.release.get("hooks") or [], parts[count:])]
    revision = revision.with_parts(parts[:count])
    return replace(revision, release={**revision.release, "hooks": [each for each in hooks if each["manifest"]]})


def _patched(
    manifests: Sequence[Manifest], patches: Sequence[Manifest], environ: Mapping[str, str], folder: Path, option: str
) -> list[Manifest | None]:
    """Return None for each that a patch deletes. kustomize takes no two of one name, as hooks may be, in one build."""
    results: list[Manifest | None] = list(manifests)
    left = {at: each for at, each in enumerate(manifests) if dig(each, "metadata", "name")}
    while left:
        batch = dict({written_identity(each): (at, each) for at, each in left.items()}.values())
        items = [with_annotations(each, {_POSITION: str(at)}) for at, each in batch.items()]
        built = {annotations_of(each).get(_POSITION): each for each in _built(items, patches, environ, folder, option)}
        if None in built:
            raise InputError(f"{option}.patches: a patch must not replace all the annotations of an object.")
        for at, original in batch.items():
            results[at] = (result := built.get(str(at))) and _as_result(result, original)
            del left[at]
    return results


def _as_result(built: Manifest, original: Manifest) -> Manifest:
    """kustomize drops an empty map of annotations, which is no change."""
    result = without_records(built)
    return original if with_metadata(original, annotations=annotations_of(original)) == result else result


def _built(
    items: Sequence[Manifest], patches: Sequence[Manifest], environ: Mapping[str, str], folder: Path, option: str
) -> list[Manifest]:
    """Only the targets and the paths of anonymous files are written to the disk."""
    place = folder / "patches"
    place.mkdir(exist_ok=True)
    with AnonymousFiles(folder) as files:
        kustomization = {
            "resources": [files.path_of("\n---\n".join(json.dumps(each, ensure_ascii=False) for each in items))],
            "patches": [
                {"target": each["target"], "path": files.path_of(json.dumps(each["patch"], ensure_ascii=False))}
                for each in patches
            ],
        }
        (place / "kustomization.yaml").write_text(json.dumps(kustomization), encoding="utf-8")
        command = [*build_command(environ), "--load-restrictor=LoadRestrictionsNone", str(place)]
        output = run_program(command, environ, f"{option}.patches", recognised_in, place, files.descriptors)
    text = Text(f"{option}.patches", decoded(output, option, "utf-8"))
    return [each.manifest for each in load(None, [], lambda warning: None, keeps_nulls=True, texts=[text])]
