"""What callers hand to the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Tuple

from .._cluster.discovery import Resource
from .._data import Manifest, annotations_of
from .fieldsets import FieldSet
from .kinds import GroupKind, Path

Identity = Tuple[str, str, str, str]  # group, kind, namespace, name: the version is no part of it
UNREAD: Any = object()
CREATE_ONLY = "steadystate.k8s/create-only"
KEEP = "steadystate.k8s/keep"
DEFAULT_CONCURRENCY = 8


@dataclass(frozen=True)
class Options:
    field_manager: str
    dry_run: bool = False
    replace: bool = False
    ask_server: bool = False
    force_conflicts: bool = True
    adopt_managers: Sequence[str] = ()
    ignore_fields: Sequence[Path] = ()
    recreate: bool = False
    wait: bool = False
    wait_timeout: float = 120
    concurrency: int = DEFAULT_CONCURRENCY
    namespaces: Sequence[str] = ()  # if any, no namespaced kind is read outside them


class Objection(NamedTuple):
    """Why an object is left alone. It is reported as skipped."""

    reason: str
    msg: str
    warn: bool = True


class Steward:
    """A feature's say about an object that exists. It is asked again whenever the object is read again."""

    def objection(self, live: Manifest) -> Objection | None:
        """Return why the object may be neither changed nor deleted."""
        return None

    def tailored(self, manifest: Manifest, live: Manifest) -> Manifest:
        """Return what to apply, given what is there."""
        return manifest

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        """Whether the feature's own rules find no difference, so that the server need not be asked."""
        return False

    def evicted(self, desired: Manifest, live: Manifest) -> FieldSet:
        """Return fields of others, such as labels, that the write must remove."""
        return {}


NO_SAY = Steward()


@dataclass(frozen=True)
class Target:
    """An object to apply or delete. A caller that has listed it passes `live` (None: it is not there)."""

    resource: Resource
    manifest: Manifest
    live: Manifest | None = UNREAD
    steward: Steward = NO_SAY

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def namespace(self) -> str | None:
        namespace: str | None = self.manifest["metadata"].get("namespace")
        return namespace

    @property
    def kind(self) -> GroupKind:
        return self.resource.group, self.resource.kind

    @property
    def identity(self) -> Identity:
        return identity_of(self.resource, self.manifest)


def is_annotated(manifest: Manifest, switch: str) -> bool:
    """Whether CREATE_ONLY or KEEP is on."""
    return annotations_of(manifest).get(switch, "").lower() == "true"


def identity_of(resource: Resource, manifest: Manifest) -> Identity:
    metadata = manifest["metadata"]
    return resource.group, resource.kind, metadata.get("namespace") or "", metadata["name"]
