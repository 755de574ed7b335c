"""Carries an object's ignored values and its due restart across `recreate`, even if the run is killed half-way.

Before the delete they are stored in a ConfigMap, or for a Secret in a Secret. A run that finds the object missing
creates it from that record. From before the record is written until after it is deleted, the object bears an
annotation, so a run knows without a request of its own whether a record may be left over.
"""

from __future__ import annotations

import base64
import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, describe, dig, uid_of, with_annotations, with_labels, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.fields.compare import differences
from ..._base.fields.ignored_fields import join_dotted_keys, with_live_values
from ..._base.names import RECORD, REVISION
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import CONFIG_MAPS, SECRETS, Resource
from ..._cluster.errors import ApiError
from ..delete.deletion import Deletion
from ..delete.gate import Gate
from ..guards import Cause
from ..model import RECREATING, Options, Target
from ..plans import UNCHANGED, Plan

_LABEL = "steadystate.k8s/handover"
_VERSION = "1"  # the label's value
_KEY = "values.json"
_STAMP = ("spec", "template", "metadata", "annotations", REVISION)
_RESTART_PATHS = [("metadata", "annotations", RECORD), _STAMP]


class Handover:
    """Safe to share between threads."""

    def __init__(self, cluster: Cluster, gate: Gate, home: str) -> None:
        """The records of cluster-wide objects are kept in the namespace `home`."""
        self._cluster = cluster
        self._gate = gate
        self._home = home
        self._lock = threading.Lock()
        self._names: dict[tuple[Resource, str], set[str] | None] = {}

    def is_needed(self, target: Target, old: Manifest, options: Options) -> bool:
        """Whether the manifest alone would give another successor."""
        has_other_values = with_live_values(target.manifest, old, options.ignore_fields) != target.manifest
        return has_other_values or dig(target.manifest, *_STAMP) is not None

    def begin(self, target: Target, old: Manifest, options: Options, write: Write) -> Manifest:
        """Store the record, and return the old object with its annotation."""
        paths = [*(join_dotted_keys(path, target.manifest, old) for path in options.ignore_fields), *_RESTART_PATHS]
        text = json.dumps({"metadata": {}, **_part_at(old, paths)}, separators=(",", ":"))
        resource, namespace, name = self._place_of(target)
        value = base64.b64encode(text.encode()).decode() if resource == SECRETS else text
        record = {**with_labels(resource.blank(namespace, name), {_LABEL: _VERSION}), "data": {_KEY: value}}
        quiet = Write(write.manager, write.dry_run, lambda text: None)
        try:
            self._cluster.apply(resource, record, Write(write.manager, True, quiet.warn))
            if write.dry_run:
                return old
            mark = {"annotations": {RECREATING: "true"}, "resourceVersion": old["metadata"]["resourceVersion"]}
            if RECREATING not in annotations_of(old):
                old = self._cluster.patch(target.resource, old, {"metadata": mark}, quiet)
            self._cluster.apply(resource, record, quiet)
        except ApiError as error:
            if error.is_stale:
                raise
            raise SteadyStateError(
                f"It was not deleted, because its ignored values could not be stored in {describe(record)} first "
                f"(HTTP {error.code}). Allow that {resource.kind} to be created, patched and deleted, or put the "
                "values into the manifest.",
                error.reason,
            ) from None
        with self._lock:
            self._names.pop((resource, namespace), None)
        return old

    def recall(self, target: Target, options: Options) -> Manifest | None:
        """Return what a killed run has stored of an object that is missing."""
        if not options.ignore_fields and not (options.recreate and target.kind in kinds.POD_SPECS):
            return None
        resource, namespace, name = self._place_of(target)
        names = self._names_in(resource, namespace)
        record = self._read(target) if names is None or name in names else None
        if not record:
            return None
        try:
            value = record["data"][_KEY]
            return {"metadata": {}, **json.loads(base64.b64decode(value) if resource == SECRETS else value)}
        except (KeyError, TypeError, ValueError):
            raise SteadyStateError(
                f"It was not created, because {describe(record)}, which holds its former values, is damaged. "
                "Delete that, to create the object from its manifest alone.",
                Reason.INVALID,
            ) from None

    def finish(self, target: Target, live: Manifest, write: Write) -> Manifest:
        """Delete the record, and return the object without its annotation."""
        if write.dry_run:
            return _unmarked(live)
        quiet = Write(write.manager, False, lambda text: None)
        try:
            if record := self._read(target):
                self._gate.send(Deletion(Target(self._place_of(target)[0], record, record), Cause.ABSENT), quiet)
        except ApiError as error:
            if error.code != 404:
                raise
        unmark = {"annotations": {RECREATING: None}, "uid": uid_of(live)}
        return self._cluster.patch(target.resource, live, {"metadata": unmark}, quiet)

    def _read(self, target: Target) -> Manifest | None:
        try:
            return self._cluster.get(*self._place_of(target))
        except ApiError as error:
            if error.code != 403:
                raise
            return None  # Whoever may not read a record has not written one either.

    def _names_in(self, resource: Resource, namespace: str) -> set[str] | None:
        """One list spares a first apply a request for each object. Return None if it is not allowed."""
        with self._lock:
            if (resource, namespace) not in self._names:
                try:
                    found = self._cluster.list(resource, namespace, _LABEL, metadata_only=True).items
                    self._names[resource, namespace] = {each["metadata"]["name"] for each in found}
                except ApiError as error:
                    if error.code != 403:
                        raise
                    self._names[resource, namespace] = None
            return self._names[resource, namespace]

    def _place_of(self, target: Target) -> tuple[Resource, str, str]:
        digest = hashlib.sha256("/".join(target.identity).encode()).hexdigest()[:20]
        resource = SECRETS if target.kind == kinds.SECRET else CONFIG_MAPS
        return resource, target.namespace or self._home, f"steadystate-handover-{digest}"


def marked(manifest: Manifest) -> Manifest:
    return with_annotations(manifest, {RECREATING: "true"})


def as_if_finished(plan: Plan) -> Plan:
    """In check mode the annotation stays, so the server's dry run shows it, or shows its removal as a change."""
    if not (plan.before and plan.after):
        return plan
    before, after = _unmarked(plan.before), _unmarked(plan.after)
    return replace(plan, before=before, after=after) if differences(before, after) else UNCHANGED


def _unmarked(live: Manifest) -> Manifest:
    annotations = {key: value for key, value in annotations_of(live).items() if key != RECREATING}
    return with_metadata(live, annotations=annotations)


def _part_at(value: Any, paths: Sequence[kinds.Path]) -> Any:
    """Return only what lies at the paths. A list keeps its items' places and names, by which they are matched."""
    if () in paths:
        return value

    def below(step: object) -> list[kinds.Path]:
        return [path[1:] for path in paths if path[0] in ("*", str(step))]

    if isinstance(value, list):
        return [_part_at(item, [*below(index), ("name",)]) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {name: _part_at(item, below(name)) for name, item in value.items() if below(name)}
    return None
