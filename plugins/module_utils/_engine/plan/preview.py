"""The cluster as the earlier tasks of a check run would have left it.

It has the objects that they would have created, lacks those that they would have deleted, and knows each one's set,
owners and keep annotation. The server knows none of that, so a dry run on such an object is answered here, by a local
merge.
"""

from __future__ import annotations

import base64
import hmac
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, dig, labels_of, owner_references_of, plain, uid_of, with_metadata
from ..._base.fields import fieldsets, merging
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import Ownership, appliers_of_label
from ..._base.names import LAST_APPLIED, PART_OF, SERVER_METADATA
from ..._cluster.client import PAGE_SIZE, Cluster, Page, Write
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..model import Identity, identity_of, keep_annotation
from . import rejections

_SET_PARENT = "applyset.kubernetes.io/id"
_SELECTOR = re.compile(r"([\w./-]+)(?: in \((.*)\))?")  # Whoever sends another form checks the labels again.
_SET_LABEL = ["f:metadata", "f:labels", f"f:{PART_OF}"]
_DIGEST = b"predicted:"


class Preview(Cluster):
    """A prediction is a list of an identity, the uid of the object that is really there, and the object or None."""

    def __init__(self, real: Cluster, predictions: Sequence[Any], key: str) -> None:
        """Predictions outlive the task in a file, so they hold digests under `key` in place of a Secret's values."""
        self._real = real
        self.transport = real.transport
        self.discovery = real.discovery
        self.default_namespace = real.default_namespace
        self.run_folder = real.run_folder
        self.operator_resource = real.operator_resource
        self._key = key.encode()
        self._earlier: dict[Identity, tuple[str, Manifest | None]] = {
            tuple(identity): (real_uid, after) for identity, real_uid, after in predictions
        }
        self._deleted = {tuple(identity) for identity, real_uid, after in predictions if after is None}
        self.predictions: list[Any] = []  # this task's own

    def is_predicted(self, resource: Resource, manifest: Manifest) -> bool:
        return identity_of(resource, manifest) in self._earlier

    def note_unsent(self, resource: Resource, before: Manifest | None, after: Manifest | None, manager: str) -> None:
        identity = identity_of(resource, after or before or {})
        if before and after and not _bears_on_deletes(before, after) and identity not in self._earlier:
            return
        joins = labels_of(after or {}).get(PART_OF) not in (None, labels_of(before or {}).get(PART_OF))
        real_uid = self._earlier[identity][0] if identity in self._earlier else uid_of(before) if before else ""
        self.predictions.append([identity, real_uid, after and self._as_stored(after, manager, joins)])

    def get(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        identity = (resource.group, resource.kind, (resource.namespaced and namespace) or "", name)
        return self._seen(resource, identity, self._real.get(resource, namespace, name))

    def pages(
        self,
        resource: Resource,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        first_limit: int = PAGE_SIZE,
        metadata_only: bool = False,
        is_quiet: bool = False,
    ) -> Iterator[Page]:
        """A predicted object is not held to the field selector."""
        unlisted = {
            identity: after
            for identity, (real_uid, after) in self._earlier.items()
            if identity[:2] == (resource.group, resource.kind) and namespace in (None, identity[2])
        }
        options = (label_selector, field_selector, first_limit, metadata_only, is_quiet)
        for page in self._real.pages(resource, namespace, *options):
            items = []
            for live in page.items:
                unlisted.pop(identity_of(resource, live), None)
                items.append(self._seen(resource, identity_of(resource, live), live))
            items += unlisted.values() if page.is_last else []
            selected = [each for each in items if each and _is_selected(each, label_selector)]
            yield Page(selected, page.resource_version, page.is_first, page.is_last)

    def apply(self, resource: Resource, manifest: Manifest, write: Write, force: bool = True) -> Manifest:
        identity = identity_of(resource, manifest)
        if identity not in self._earlier:
            return self._unless_freed(manifest, lambda: self._real.apply(resource, manifest, write, force))
        if (live := self._earlier[identity][1]) is None:
            return self.create(resource, with_metadata(manifest, resourceVersion=None), write)
        after = _applied(live, self._with_digests(manifest), write.manager)
        self._validate(resource, after, write)
        return after

    def create(self, resource: Resource, manifest: Manifest, write: Write) -> Manifest:
        try:
            return self._unless_freed(manifest, lambda: self._real.create(resource, manifest, write))
        except ApiError as error:
            if error.reason != "AlreadyExists" or self._earlier.get(identity_of(resource, manifest), ("", True))[1]:
                raise
            return manifest

    def patch(self, resource: Resource, live: Manifest, patch: Any, write: Write, subresource: str = "") -> Manifest:
        predicted = self._earlier.get(identity_of(resource, live), ("", None))[1]
        if predicted is None:
            return self._real.patch(resource, live, patch, write, subresource)
        if isinstance(patch, dict):
            merged: Manifest = plain(merging.overlay(predicted, patch, None), drop_nulls=True)
            return merged
        # Of JSON patches, only the one that replaces the whole object matters for a prediction.
        whole = {step["path"][1:]: step.get("value") for step in patch if step["path"].count("/") == 1}
        return {key: value for key, value in {**predicted, **whole}.items() if value is not None}

    def _seen(self, resource: Resource, identity: Identity, live: Manifest | None) -> Manifest | None:
        if identity in self._earlier:
            real_uid, after = self._earlier[identity]
            if real_uid == (uid_of(live) if live else ""):
                return after
            self._earlier.pop(identity, None)  # Someone has really created or deleted it since.
        containers = {(*kinds.NAMESPACE, "", identity[2]), (*kinds.CRD, "", f"{resource.plural}.{resource.group}")}
        if live and containers & self._deleted:
            self._earlier[identity] = (uid_of(live), None)
            return None
        return live

    def _unless_freed(self, manifest: Manifest, send: Callable[[], Manifest]) -> Manifest:
        """A deleted object would no longer hold its node port, or its part of a quota."""
        try:
            return send()
        except ApiError as error:
            is_held = "already allocated" in str(error) or rejections.exceeded_quota(str(error))
            if not is_held or not any(identity[:2] == kinds.group_kind(manifest) for identity in self._deleted):
                raise
            return manifest

    def _validate(self, resource: Resource, whole: Manifest, write: Write) -> None:
        """The server can at least say whether the result would be valid as a new object."""
        if kinds.group_kind(whole) == kinds.SECRET:
            return  # Its values are digests.
        trial = with_metadata(whole, **dict.fromkeys(SERVER_METADATA))
        try:
            self._real.create(resource, trial, Write(write.manager, True, lambda text: None))
        except ApiError as error:
            if (rejections.is_invalid(error) or error.code == 400) and "already allocated" not in str(error):
                raise

    def _as_stored(self, after: Manifest, manager: str, joins: bool) -> Manifest:
        if not dig(after, "metadata", "managedFields"):
            after = _applied({**after, "metadata": {}}, after, manager)
        elif joins and not appliers_of_label(after, PART_OF):
            # A local estimate has the old managedFields, by which the object would be no member.
            ours = fieldsets.union([Ownership.of(after, manager).ours, fieldsets.from_keys(_SET_LABEL)])
            named = {key: after[key] for key in ("apiVersion", "kind")}
            after = _applied(after, {**fieldsets.extract(after, ours), **named}, manager)
        annotations = {key: value for key, value in annotations_of(after).items() if key != LAST_APPLIED}
        version = dig(after, "metadata", "resourceVersion", default="2")
        # The time of a dry run would make the object look newer than the task that reads it.
        after = with_metadata(after, annotations=annotations, resourceVersion=version, creationTimestamp=None)
        return self._with_digests(with_metadata(after, uid=uid_of(after) or str(uuid.uuid4())))

    def _with_digests(self, manifest: Manifest) -> Manifest:
        if kinds.group_kind(manifest) != kinds.SECRET or not manifest.get("data"):
            return manifest
        return {**manifest, "data": {key: self._digest(value) for key, value in manifest["data"].items()}}

    def _digest(self, value: str) -> str:
        if base64.b64decode(value).startswith(_DIGEST):
            return value
        return base64.b64encode(_DIGEST + hmac.digest(self._key, value.encode(), "sha256")).decode()


def _bears_on_deletes(before: Manifest, after: Manifest) -> bool:
    """Whether an update can change what a later task deletes or spares."""

    def standing(live: Manifest) -> tuple[Any, ...]:
        return labels_of(live).get(PART_OF), owner_references_of(live), keep_annotation(live)

    return standing(before) != standing(after) or _SET_PARENT in labels_of(after)


def _applied(live: Manifest, manifest: Manifest, manager: str) -> Manifest:
    """Estimate a server-side apply."""
    owners = Ownership.of(live, manager)
    known = owners.all_fields
    body = with_metadata(manifest, uid=None, resourceVersion=None)
    content = {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
    content = with_metadata(content, name=None, namespace=None)
    declared = _ending_at_atomic_values(fieldsets.fields_of(content, known), known or fieldsets.fields_of(content, {}))
    kept = fieldsets.union([owners.others, declared, {"f:metadata": {}}])
    merged = merging.overlay(merging.remove(live, owners.ours, kept), body, owners.all_fields or None)
    if not declared["f:metadata"]:
        del declared["f:metadata"]
    ours = {"manager": manager, "operation": "Apply", "apiVersion": body["apiVersion"], "fieldsV1": declared}
    others = [entry for entry in owners.entries if not owners.is_ours(entry)]
    return with_metadata(merged, managedFields=[*others, ours])


def _ending_at_atomic_values(fields: FieldSet, known: FieldSet) -> FieldSet:
    own: FieldSet = {".": {}} if "." in known else {}
    below = {key: _ending_at_atomic_values(inner, {**fields, **known}[key]) for key, inner in fields.items()}
    return {**own, **below} if known else {}


def _is_selected(live: Manifest, selector: str) -> bool:
    if not (wanted := _SELECTOR.fullmatch(selector)):
        return True
    return wanted[1] in labels_of(live) and wanted[2] in (None, labels_of(live)[wanted[1]])
