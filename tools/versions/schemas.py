"""Finds what a scenario needs that an older server lacks, by comparing two servers' OpenAPI documents."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

Json = dict[str, Any]


class Schemas:
    """One server's /openapi/v2."""

    def __init__(self, document: Json) -> None:
        self._definitions = document["definitions"]
        self.kinds = {
            (f"{name['group']}/{name['version']}".lstrip("/"), name["kind"]): definition
            for definition in self._definitions.values()
            for name in definition.get("x-kubernetes-group-version-kind", [])
        }

    def resolve(self, schema: Json) -> Json:
        """Follow references, and go from a list to its items."""
        while "$ref" in schema or "items" in schema:
            schema = schema.get("items") or self._definitions[schema["$ref"].rpartition("/")[2]]
        return schema


def missing_features(scenario: Any, older: Schemas, newest: Schemas) -> list[str]:
    """Return the kinds and fields of the scenario's manifests that only the newest server has.

    One that neither server has is wrong on purpose, or belongs to a CRD.
    """
    missing = set()
    for manifest in [*_manifests_in(scenario), *_patches_in(scenario, newest)]:
        kind = (manifest["apiVersion"], manifest["kind"])
        if kind in newest.kinds and kind not in older.kinds:
            missing.add(" ".join(kind))
        elif kind in newest.kinds:
            fields = _missing_fields(manifest, older.kinds[kind], newest.kinds[kind], older, newest)
            missing.update(manifest["kind"] + field for field in fields)
    return sorted(missing)


def _missing_fields(value: Any, old: Json, new: Json, older: Schemas, newest: Schemas) -> Iterator[str]:
    old_fields = older.resolve(old).get("properties", {})
    new_fields = newest.resolve(new).get("properties", {})
    for item in value if isinstance(value, list) else [value]:
        for name in item.keys() & new_fields.keys() if isinstance(item, dict) else ():
            if name not in old_fields:
                yield f".{name}"
                continue
            for rest in _missing_fields(item[name], old_fields[name], new_fields[name], older, newest):
                yield f".{name}{rest}"


def _manifests_in(value: Any) -> Iterator[Json]:
    if isinstance(value, str) and "apiVersion" in value:
        value = _documents_in(value)
    if isinstance(value, dict):
        if isinstance(value.get("apiVersion"), str) and isinstance(value.get("kind"), str):
            yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _manifests_in(item)


def _patches_in(scenario: Any, newest: Schemas) -> Iterator[Json]:
    """Yield the merge patch of each step `kubectl patch KIND ... -p PATCH`, as a manifest."""
    for step in scenario.get("steps", []):
        words = step.get("kubectl") or [""]
        if words[0] == "patch" and "-p" in words:
            kinds = [each for each in newest.kinds if each[1].lower() == words[1]]
            patches = _documents_in(words[words.index("-p") + 1])
            yield from ({**patch, "apiVersion": version, "kind": kind} for version, kind in kinds for patch in patches)


def _documents_in(text: str) -> list[Json]:
    try:
        return [document for document in yaml.safe_load_all(text) if isinstance(document, dict)]
    except (yaml.YAMLError, ValueError):  # some scenarios are about malformed files
        return []
