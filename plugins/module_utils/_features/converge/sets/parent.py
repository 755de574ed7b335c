"""A set's parent, and the search for its members, by the ApplySet convention (KEP-3659).

Members carry the set's id in a label, and a parent ConfigMap lists their kinds and namespaces. That list is widened
before applying and narrowed after pruning, so a run that is killed at any point leaves nothing unlisted.
"""

from __future__ import annotations

import base64
import hashlib
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, describe, dig, is_terminating, labels_of, uid_of
from ...._base.errors import InputError, SteadyStateError
from ...._base.fields.managed_fields import appliers_of_label
from ...._base.names import PART_OF
from ...._base.quick_dataclass import dataclass
from ...._base.redaction import shown
from ...._cluster.client import Cluster, Write
from ...._cluster.discovery import CONFIG_MAPS, NAMESPACES, Resource
from ...._cluster.errors import ApiError
from ...._cluster.retry import retry_on_conflict
from ...._cluster.scope import scopes_of
from ...._engine import (
    MAX_SINGLE_GETS,
    PATCH_FIELD_MANAGER,
    Cause,
    Engine,
    Options,
    Prediction,
    Report,
    Target,
    identity_of,
)
from .membership import Membership
from .seen_members import SeenMembers

NO_NAMESPACE_ADVICE = "Correct its name, or set create_namespace=true."
PARENT_PREFIX = "steadystate-set-"
ID_LABEL = "applyset.kubernetes.io/id"
_TOOLING = "applyset.kubernetes.io/tooling"
_KINDS = "applyset.kubernetes.io/contains-group-kinds"
_NAMESPACES = "applyset.kubernetes.io/additional-namespaces"
_OUR_TOOLING = "steadystate.k8s/v1"
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,198}[a-z0-9])?")


@dataclass(frozen=True)
class _Listed:
    """Where members may be."""

    kinds: frozenset[kinds.GroupKind] = frozenset()
    namespaces: frozenset[str] = frozenset()

    @classmethod
    def of(cls, targets: Iterable[Target], home: str) -> _Listed:
        targets = list(targets)
        namespaces = {target.namespace or home for target in targets} - {home}
        return cls(frozenset(target.kind for target in targets), frozenset(namespaces))

    @classmethod
    def recorded(cls, parent: Manifest | None) -> _Listed:
        names, namespaces = (
            filter(None, annotations_of(parent or {}).get(key, "").split(",")) for key in (_KINDS, _NAMESPACES)
        )
        return cls(frozenset((name.partition(".")[2], name.partition(".")[0]) for name in names), frozenset(namespaces))

    def __and__(self, other: _Listed) -> _Listed:
        return _Listed(self.kinds & other.kinds, self.namespaces & other.namespaces)

    def __or__(self, other: _Listed) -> _Listed:
        return _Listed(self.kinds | other.kinds, self.namespaces | other.namespaces)

    def annotations(self) -> dict[str, str]:
        names = sorted(f"{kind}.{group}".rstrip(".") for group, kind in self.kinds)
        return {_TOOLING: _OUR_TOOLING, _KINDS: ",".join(names), _NAMESPACES: ",".join(sorted(self.namespaces))}


def check_name(name: str, option: str = "apply_set") -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{option}: {shown(name)} is not a name. Use at most 200 lower-case letters, digits, '-' and '.'."
        )
    return name


class SetsInCluster:
    """The kinds of all sets, whose members may be dependents of what a task deletes."""

    def __init__(self, cluster: Cluster, namespaces: Sequence[str]) -> None:
        self._cluster = cluster
        self._namespaces = namespaces
        self._parents: dict[str | None, list[Manifest] | None] = {}

    def kinds_in(self, namespace: str | None) -> list[Resource]:
        """Return the kinds of the sets that may have members in the namespace, as far as the parents can be seen."""
        everywhere = [self._parents_in(scope) for scope in scopes_of(self._namespaces)]
        if everywhere == [None] and namespace:
            everywhere = [self._parents_in(namespace)]
        wanted: set[kinds.GroupKind] = set()
        for parent in (parent for parents in everywhere for parent in parents or ()):
            listed = _Listed.recorded(parent)
            if namespace in (None, parent["metadata"]["namespace"], *listed.namespaces):
                wanted |= listed.kinds
        found = []
        for kind in sorted(wanted):
            with suppress(ApiError):  # its API is down
                found.append(self._cluster.discovery.preferred(*kind))
        return list(filter(None, found))

    def _parents_in(self, scope: str | None) -> list[Manifest] | None:
        if scope not in self._parents:
            try:
                self._parents[scope] = self._cluster.list(CONFIG_MAPS, scope, ID_LABEL, metadata_only=True).items
            except ApiError as error:
                if error.code != 403:
                    raise SteadyStateError(
                        f"It was not deleted, because what it may own cannot be listed: {error}", error.reason
                    ) from None
                self._parents[scope] = None
        return self._parents[scope]


class ApplySet:
    def __init__(
        self,
        cluster: Cluster,
        namespace: str,
        name: str,
        options: Options,
        report: Report,
        releases: Collection[str] = (),
    ) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._name = PARENT_PREFIX + name
        self._options = options
        self._report = report
        digest = hashlib.sha256(f"{self._name}.{namespace}.ConfigMap.".encode()).digest()
        self.id = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
        self.membership = Membership(self.id, options, self._name_of_set, {(each, namespace) for each in releases})
        self.seen_members = SeenMembers(self.membership.is_marked)
        self._lock = threading.Lock()
        self._names: dict[str, str] = {}
        self._parent = self._checked(cluster.get(CONFIG_MAPS, namespace, self._name))
        self._as_found = _Listed.recorded(self._parent)
        self._resources: dict[kinds.GroupKind, Resource] = {}  # as the input spells them

    @property
    def managers(self) -> list[str]:
        """The field managers under which runs have written the parent."""
        return appliers_of_label(self._parent, ID_LABEL) if self._parent else []

    @property
    def data(self) -> dict[str, str]:
        """What is recorded in the parent besides the convention's own fields."""
        return dig(self._parent, "data") or {}

    def update_data(self, changes: Mapping[str, str | None], note: str) -> None:
        """Set or remove keys of `data`. No apply of the parent names them, so none removes them."""
        with self._lock:
            if not (parent := self._parent):
                return
            if self._options.dry_run:
                data = {key: value for key, value in {**self.data, **changes}.items() if value is not None}
                self._note({**parent, "data": data})
            else:
                patch = {"data": dict(changes)}
                outcome = Engine(self._cluster, self._options).edit(CONFIG_MAPS, parent, lambda live: patch)
                if outcome.error:
                    raise outcome.error
                self._parent = outcome.live  # It may have gone with its namespace.
            if self._parent:
                self._report.note_side_effect(f"{describe(parent)}: {note}.")

    def served_resources(self) -> list[Resource]:
        """Return the kinds that the set had when the run began, apart from those whose API is down."""
        found = []
        for kind in sorted(self._as_found.kinds):
            with suppress(ApiError):
                found.append(self._resource(kind))
        return list(filter(None, found))

    @property
    def uid(self) -> str:
        """The parent's uid, by which two connections can be known to reach one set."""
        return uid_of(self._parent) if self._parent else ""

    def check_namespace_before_first_wave(self, targets: Sequence[Target], predictions: Sequence[Prediction]) -> None:
        """Raise if the set's namespace is missing. `widen` finds that too, but after the first wave is written."""
        first_wave = [target for target in targets if kinds.wave_of(target.kind) == kinds.FIRST_WAVE]
        is_coming = any(target.kind != kinds.CRD and target.name == self._namespace for target in first_wave)
        is_coming = is_coming or Prediction("created", NAMESPACES.blank(None, self._namespace)) in predictions
        if self._parent or not first_wave or is_coming:
            return
        try:
            self._cluster.apply(CONFIG_MAPS, self._as_target().manifest, Write(self._options.field_manager, True))
        except ApiError as error:
            if error.code == 404:
                raise self._not_written(error) from None

    def widen(self, targets: Sequence[Target], engine: Engine) -> None:
        needed = _Listed.of(targets, self._namespace)

        def attempt(is_retry: bool) -> None:
            if is_retry:
                self._parent = self._checked(self._cluster.get_current(CONFIG_MAPS, self._namespace, self._name))
                self._as_found |= _Listed.recorded(self._parent)
            self._record(_Listed.recorded(self._parent) | needed, engine)

        try:
            retry_on_conflict(attempt)
        except ApiError as error:
            raise self._not_written(error) from None

    def _not_written(self, error: ApiError) -> SteadyStateError:
        if error.code == 404:
            return SteadyStateError(
                f"The namespace {self._namespace} does not exist. {NO_NAMESPACE_ADVICE}",
                error.reason,
            )
        return SteadyStateError(f"{self._label} cannot be written: {error}", error.reason)

    def forget_unwritten(self, written: Sequence[Target], engine: Engine) -> None:
        """Take back what `widen` added for objects that were then refused, such as a misspelt namespace."""
        if self._parent:
            with suppress(ApiError):  # too wide a list is no loss
                self._record(self._as_found | _Listed.of(written, self._namespace), engine)

    def members(self) -> list[Target]:
        """Return the objects that bear the set's label."""
        scopes = self._scopes(self._as_found)
        return [
            Target(resource, live, live)
            for resource, namespace in scopes
            for live in self._labelled(resource, namespace)
        ]

    def members_outside(self, targets: Sequence[Target]) -> list[Target]:
        """Return the objects that bear the set's label and are not among the targets."""
        named = {target.identity for target in targets}
        self._resources.update({target.kind: target.resource for target in targets})
        try:
            for resource, namespace in self._scopes(self._as_found):
                if not self.seen_members.covers(resource, namespace):
                    for live in self._labelled(resource, namespace):
                        if identity_of(resource, live) not in named:
                            self.seen_members.note_listed(resource, live)
        except ApiError as error:
            raise SteadyStateError(
                f"Nothing was pruned, because the set's members cannot be listed: {error}{self._way_out(error)}",
                error.reason,
            ) from None
        return [member for identity, member in self.seen_members.not_in_input.items() if identity not in named]

    def narrow(
        self,
        remaining: Sequence[Target],
        gone: Collection[str],
        engine: Engine,
        delete_parent: bool,
        missed: Sequence[Target] = (),
    ) -> None:
        """List only where `remaining` are. With `delete_parent`, delete the parent if there are none.

        `missed` are the objects that a patch did not find. That one has gone is no reason for a write.
        """
        recorded = _Listed.recorded(self._parent)
        needed = _Listed.of(remaining, self._namespace) | (recorded & _Listed.of(missed, self._namespace))
        if not self._parent or (needed == recorded and (remaining or not delete_parent)):
            return
        if self._options.namespaces and not recorded.namespaces <= set(self._options.namespaces):
            return  # members may remain where this run may not look
        try:
            newcomers = self._newcomers(recorded, needed, gone)
            if delete_parent and not remaining and not newcomers:
                engine.delete([self._as_target()], Cause.RECORD).raise_first_error()
                self._report.note_side_effect(f"{describe(self._parent)}: the set is empty, and its parent is deleted.")
                self._note(None)
            else:
                self._record(needed | _Listed.of(newcomers, self._namespace), engine)
        except ApiError as error:
            # Another run has written the parent since, or it has gone with its namespace. Too wide a list is harmless.
            if not error.is_stale and error.code != 404 and "NamespaceTerminating" not in str(error.causes):
                raise

    def _newcomers(self, recorded: _Listed, needed: _Listed, gone: Collection[str]) -> list[Target]:
        """Return the members that another run has added since our list, where the parent will stop looking."""
        return [
            Target(resource, live, live)
            for resource, namespace in self._scopes(recorded)
            if (resource.group, resource.kind) not in needed.kinds
            or (resource.namespaced and namespace not in (self._namespace, *needed.namespaces))
            for live in self._labelled(resource, namespace)
            if uid_of(live) not in gone and not is_terminating(live) and self.membership.appliers(live)
        ]

    def _as_target(self) -> Target:
        return Target(CONFIG_MAPS, CONFIG_MAPS.blank(self._namespace, self._name), self._parent)

    @property
    def _label(self) -> str:
        return f"The set's parent, ConfigMap {self._namespace}/{self._name},"

    def _checked(self, parent: Manifest | None) -> Manifest | None:
        if parent and (
            labels_of(parent).get(ID_LABEL) != self.id or annotations_of(parent).get(_TOOLING) != _OUR_TOOLING
        ):
            raise InputError(
                f"{self._label} was not written by this version of steadystate.k8s. Choose another apply_set."
            )
        return parent

    def _scopes(self, extent: _Listed) -> Iterator[tuple[Resource, str | None]]:
        """Yield each kind that is still served, with each namespace in which to list it."""
        allowed = self._options.namespaces
        namespaces = [name for name in sorted({self._namespace, *extent.namespaces}) if not allowed or name in allowed]
        for kind in sorted(extent.kinds):
            if not (resource := self._resource(kind)):
                continue
            if not resource.namespaced or (
                len(namespaces) > MAX_SINGLE_GETS and not allowed and self._may_list_everywhere(resource)
            ):
                yield resource, None
            else:
                yield from ((resource, namespace) for namespace in namespaces)

    def _resource(self, kind: kinds.GroupKind) -> Resource | None:
        discovery, known = self._cluster.discovery, self._resources.get(kind)
        return (known and discovery.find(known.api_version, known.kind)) or discovery.preferred(*kind)

    def _may_list_everywhere(self, resource: Resource) -> bool:
        """Find out by trying. What the list finds is kept, so that it is not made twice."""
        if not self.seen_members.covers(resource, None):
            with suppress(ApiError):
                for live in self._labelled(resource, None):
                    self.seen_members.note_listed(resource, live)
                self.seen_members.note_whole_list(resource, None)
        return self.seen_members.covers(resource, None)

    def _labelled(self, resource: Resource, namespace: str | None) -> Iterator[Manifest]:
        """A kind or a namespace that is gone has no members."""
        # What a set of patches has added to may bear another set's label, or none once that set has let go of it.
        has_patches = self._options.patch_only or PATCH_FIELD_MANAGER in self.managers
        try:
            for page in self._cluster.pages(resource, namespace, "" if has_patches else f"{PART_OF} in ({self.id})"):
                yield from filter(self.membership.is_marked, page.items)
        except ApiError as error:
            if error.code != 404 and not (error.code == 403 and namespace and self._is_gone(namespace)):
                raise

    def _is_gone(self, namespace: str) -> bool:
        with suppress(ApiError):
            return self._cluster.get(NAMESPACES, None, namespace) is None
        return False

    def _way_out(self, error: ApiError) -> str:
        if error.code != 403:
            return ""
        return (
            f". Allow that list. Or, if the set has nothing there, take the kind out of {_KINDS}, or the "
            f"namespace out of {_NAMESPACES}, with: kubectl edit -n {self._namespace} configmap {self._name}"
        )

    def _name_of_set(self, set_id: str) -> str:
        """An id is a hash, so the name is found through the parent. Where that cannot be seen, the id must do."""
        if set_id not in self._names:
            parents: list[Manifest] = []
            for namespace in [self._namespace, *scopes_of(self._options.namespaces)]:
                with suppress(ApiError):
                    selector = f"{ID_LABEL} in ({set_id})"  # the server has validated it as a label's value
                    parents = parents or self._cluster.list(CONFIG_MAPS, namespace, selector, metadata_only=True).items
            names = [
                f"{each['metadata']['name'].removeprefix(PARENT_PREFIX)} in {each['metadata']['namespace']}"
                for each in parents
            ]
            self._names[set_id] = names[0] if names else set_id
        return self._names[set_id]

    def _record(self, extent: _Listed, engine: Engine) -> None:
        if extent == _Listed.recorded(self._parent):
            return
        metadata = {
            "name": self._name,
            "namespace": self._namespace,
            "labels": {ID_LABEL: self.id},
            "annotations": extent.annotations(),
        }
        metadata["resourceVersion"] = dig(self._parent, "metadata", "resourceVersion", default="1")
        parent = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        self._note(engine.store(CONFIG_MAPS, parent))
        self._report.note_side_effect(f"{describe(parent)}: the set's list of kinds and namespaces changes.")

    def _note(self, parent: Manifest | None) -> None:
        self._cluster.note_unsent(CONFIG_MAPS, self._parent, parent, self._options.field_manager)
        self._parent = parent
