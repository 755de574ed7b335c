"""Pruning by the ApplySet convention (KEP-3659).

Members carry the set's id in a label, and a parent ConfigMap lists their kinds and namespaces. That list is widened
before applying and narrowed after pruning, so a run that is killed at any point leaves nothing unlisted.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from .._cluster.client import Cluster, Write
from .._cluster.discovery import CONFIG_MAPS, Resource
from .._cluster.errors import ApiError
from .._data import Manifest, annotations_of, controller_of, describe, dig, is_terminating, labels_of, with_labels
from .._errors import InputError, SteadyStateError
from . import kinds
from .engine import Engine
from .manifests import PART_OF
from .model import KEEP, Identity, Objection, Options, Steward, Target, identity_of, is_annotated
from .observe import FEW, Census
from .ownership import Ownership
from .report import Report

PARENT_PREFIX = "steadystate-set-"
_ID = "applyset.kubernetes.io/id"
_TOOLING = "applyset.kubernetes.io/tooling"
_KINDS = "applyset.kubernetes.io/contains-group-kinds"
_NAMESPACES = "applyset.kubernetes.io/additional-namespaces"
_OUR_TOOLING = "steadystate.k8s/v1"
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,198}[a-z0-9])?")
_ATTEMPTS = 5


@dataclass(frozen=True)
class _Extent:
    """Where members may be."""

    kinds: frozenset[kinds.GroupKind] = frozenset()
    namespaces: frozenset[str] = frozenset()

    @classmethod
    def of(cls, targets: Iterable[Target], home: str) -> _Extent:
        targets = list(targets)
        namespaces = {target.namespace or home for target in targets} - {home}
        return cls(frozenset(target.kind for target in targets), frozenset(namespaces))

    @classmethod
    def recorded(cls, parent: Manifest | None) -> _Extent:
        names, namespaces = (
            filter(None, annotations_of(parent or {}).get(key, "").split(",")) for key in (_KINDS, _NAMESPACES)
        )
        return cls(frozenset((name.partition(".")[2], name.partition(".")[0]) for name in names), frozenset(namespaces))

    def __or__(self, other: _Extent) -> _Extent:
        return _Extent(self.kinds | other.kinds, self.namespaces | other.namespaces)

    def annotations(self) -> dict[str, str]:
        names = sorted(f"{kind}.{group}".rstrip(".") for group, kind in self.kinds)
        return {_TOOLING: _OUR_TOOLING, _KINDS: ",".join(names), _NAMESPACES: ",".join(sorted(self.namespaces))}


class _Membership(Steward):
    """The guards. They run again if the object changes between the list and the delete."""

    def __init__(self, set_id: str, managers: Collection[str]) -> None:
        self._set_id = set_id
        self._managers = managers

    def holds(self, live: Manifest) -> bool:
        """Whether we applied the label. On a copy, it belongs to whoever made the copy."""
        return labels_of(live).get(PART_OF) == self._set_id and any(
            dig(Ownership.of(live, manager).ours, "f:metadata", "f:labels", f"f:{PART_OF}") is not None
            for manager in self._managers
        )

    def objection(self, live: Manifest) -> Objection | None:
        if not self.holds(live):
            return Objection("NotInSet", "It left the set while this run was pruning, and stays.", warn=False)
        if kinds.group_kind(live) in kinds.PRECIOUS:
            return Objection(
                "Spared", f"It left the set, but a {live['kind']} is never pruned. Delete it with state=absent."
            )
        if is_annotated(live, KEEP):
            return Objection("Kept", f"It left the set, and stays because of {KEEP}.", warn=False)
        if (owner := controller_of(live)) and not self._declared(live, owner):
            return Objection(
                "Controlled", f"It left the set, but stays because {owner['kind']} {owner['name']} now controls it."
            )
        return None

    def _declared(self, live: Manifest, owner: Manifest) -> bool:
        owned = (
            dig(Ownership.of(live, manager).ours, "f:metadata", "f:ownerReferences", default={})
            for manager in self._managers
        )
        return any(owner["uid"] in key for keys in owned for key in keys)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"apply_set: {name!r} is not a name. Use at most 200 lower-case letters, digits, '-' and '.'.")


class ApplySet:
    def __init__(self, cluster: Cluster, namespace: str, name: str, options: Options, report: Report) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._name = PARENT_PREFIX + name
        self._options = options
        self._report = report
        digest = hashlib.sha256(f"{self._name}.{namespace}.ConfigMap.".encode()).digest()
        self.id = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
        self.census = Census(self.id)
        self._membership = _Membership(self.id, [options.field_manager, *options.adopt_managers])
        self._parent = self._checked(cluster.get(CONFIG_MAPS, namespace, self._name))

    def enrol(self, target: Target) -> Target:
        return replace(target, manifest=with_labels(target.manifest, {PART_OF: self.id}))

    def widen(self, targets: Sequence[Target], engine: Engine) -> None:
        needed = _Extent.of(targets, self._namespace)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self._record(_Extent.recorded(self._parent) | needed, engine)
                return
            except ApiError as error:
                if not error.is_stale or not attempts_left:
                    raise SteadyStateError(f"{self._label} cannot be written: {error}", error.reason) from None
            self._parent = self._checked(self._cluster.get_current(CONFIG_MAPS, self._namespace, self._name))

    def prune(self, targets: Sequence[Target], engine: Engine, dissolve: bool) -> None:
        """Delete the members that are not among the targets. With `dissolve`, the targets are gone too."""
        named = {target.identity for target in targets}
        self._take_census({target.kind: target.resource for target in targets}, named)
        leavers = [
            replace(member, steward=self._membership)
            for identity, member in self.census.strangers.items()
            if identity not in named and self._membership.holds(member.manifest) and not is_terminating(member.manifest)
        ]
        engine.delete(leavers)
        if self._report.has_failures:
            return
        if self._options.namespaces and not _Extent.recorded(self._parent).namespaces <= set(self._options.namespaces):
            return  # members may remain where this run may not look
        spared = [member for member in leavers if self._membership.objection(member.manifest)]
        try:
            if dissolve and not spared:
                self._remove_parent()
            elif self._parent:
                self._record(_Extent.of([*spared, *([] if dissolve else targets)], self._namespace), engine)
        except ApiError as error:
            # Another run has written the parent since. Too wide a list is harmless, and the next run narrows it.
            if not error.is_stale and error.code != 404:
                raise

    @property
    def _label(self) -> str:
        return f"The set's parent, ConfigMap {self._namespace}/{self._name},"

    def _checked(self, parent: Manifest | None) -> Manifest | None:
        if parent and (labels_of(parent).get(_ID) != self.id or annotations_of(parent).get(_TOOLING) != _OUR_TOOLING):
            raise InputError(
                f"{self._label} was not written by this version of steadystate.k8s. Choose another apply_set."
            )
        return parent

    def _take_census(self, resources: dict[kinds.GroupKind, Resource], named: Collection[Identity]) -> None:
        extent = _Extent.recorded(self._parent)
        allowed = self._options.namespaces
        namespaces = [name for name in sorted({self._namespace, *extent.namespaces}) if not allowed or name in allowed]
        try:
            for kind in sorted(extent.kinds):
                resource = (
                    self._cluster.discovery.find(resources[kind].api_version, kind[1]) if kind in resources else None
                )
                resource = resource or self._cluster.discovery.preferred(*kind)
                if resource is None:
                    continue
                if resource.namespaced and len(namespaces) > FEW and not allowed:
                    with suppress(ApiError):
                        self._list_members(resource, None, named)
                for namespace in namespaces if resource.namespaced else [None]:
                    self._list_members(resource, namespace, named)
        except ApiError as error:
            raise SteadyStateError(
                f"Nothing was pruned, because the set's members cannot be listed: {error}", error.reason
            ) from None

    def _list_members(self, resource: Resource, namespace: str | None, named: Collection[Identity]) -> None:
        if not self.census.covers(resource, namespace):
            for page in self._cluster.pages(resource, namespace, f"{PART_OF} in ({self.id})"):
                for live in page.items:
                    if identity_of(resource, live) not in named:
                        self.census.notice(resource, live)
            self.census.covered.add((resource.group, resource.kind, namespace))

    def _record(self, extent: _Extent, engine: Engine) -> None:
        if extent == _Extent.recorded(self._parent):
            return
        metadata = {
            "name": self._name,
            "namespace": self._namespace,
            "labels": {_ID: self.id},
            "annotations": extent.annotations(),
        }
        metadata["resourceVersion"] = dig(self._parent, "metadata", "resourceVersion", default="1")
        parent = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        if not engine.prerequisites.will_create_namespace(self._namespace):
            parent = self._cluster.apply(CONFIG_MAPS, parent, Write(self._options.field_manager, self._options.dry_run))
        self._parent = parent
        self._report.changed_aside(f"{describe(parent)}: the set's list of kinds and namespaces changes.")

    def _remove_parent(self) -> None:
        if self._parent:
            self._cluster.delete(CONFIG_MAPS, self._parent, Write(self._options.field_manager, self._options.dry_run))
            self._report.changed_aside(f"{describe(self._parent)}: the set is empty, and its parent is deleted.")
