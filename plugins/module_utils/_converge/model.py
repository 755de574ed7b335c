"""What callers hand to the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Tuple

from .._cluster.discovery import Resource
from .._data import Manifest, annotations_of, group_of
from .kinds import GroupKind, Path
from .plan.fieldsets import FieldSet

Identity = Tuple[str, str, str, str]  # group, kind, namespace, name: the version is no part of it
UNREAD: Any = object()
CREATE_ONLY = "steadystate.k8s/create-only"
KEEP = "steadystate.k8s/keep"
DEFAULT_FIELD_MANAGER = "steadystate"
PATCH_FIELD_MANAGER = "steadystate-patch"
DEFAULT_CONCURRENCY = 8


@dataclass(frozen=True)
class Options:
    field_manager: str
    dry_run: bool = False
    replace: bool = False
    ask_server: bool = False
    force_conflicts: bool = True
    adopt_managers: Sequence[str] = ()  # names or shell patterns
    adopt_client_side: bool = True  # whether client-side apply is adopted without being named
    patch_only: bool = False  # set fields on what exists; create nothing and remove nothing
    ignore_fields: Sequence[Path] = ()
    recreate: bool = False
    max_deletions: int | None = None
    find_dependents: bool = False  # a feature whose objects own nothing of the user's needs no such search
    wait: bool = False
    wait_timeout: float = 120
    concurrency: int = DEFAULT_CONCURRENCY
    namespaces: Sequence[str] = ()  # if any, no namespaced kind is read outside them


class SkipReason(NamedTuple):
    """Why an object is left alone. It is reported as skipped."""

    reason: str
    msg: str
    warn: bool = True


class ObjectPolicy:
    """A feature's say about an object that exists. It is asked again whenever the object is read again."""

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        """Return why the object may be neither changed nor deleted."""
        return None

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        """Return what to apply, given what is there."""
        return manifest

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        """Whether the feature's own rules find no difference, so that the server need not be asked."""
        return False

    def fields_to_remove(self, desired: Manifest, live: Manifest) -> FieldSet:
        """Return fields of others, such as labels, that the write must remove."""
        return {}

    def warnings(self, live: Manifest) -> list[str]:
        """Return what the user should hear if this object is changed."""
        return []


NO_POLICY = ObjectPolicy()


class PolicyWrapper(ObjectPolicy):
    """A base for a policy that adds its say to another's."""

    def __init__(self, inner: ObjectPolicy) -> None:
        self._inner = inner

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        return self._inner.skip_reason(live)

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        return self._inner.adjust_to_live(manifest, live)

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return self._inner.is_equivalent(desired, live)

    def fields_to_remove(self, desired: Manifest, live: Manifest) -> FieldSet:
        return self._inner.fields_to_remove(desired, live)

    def warnings(self, live: Manifest) -> list[str]:
        return self._inner.warnings(live)


class WaitFor(NamedTuple):
    """The user's own test of readiness: the status of a condition, or else the value at a path."""

    value: str
    condition: str = ""
    path: Path = ()


@dataclass(frozen=True)
class Target:
    """An object to apply or delete. A caller that has listed it passes `live` (None: it is not there)."""

    resource: Resource
    manifest: Manifest
    live: Manifest | None = UNREAD
    policy: ObjectPolicy = NO_POLICY
    wait_for: WaitFor | None = None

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


def owner_identity(reference: Manifest, namespace: str | None) -> Identity:
    """Return the identity that an owner reference names, if the owner is in this namespace."""
    return group_of(reference), str(reference.get("kind")), namespace or "", str(reference.get("name"))


def identity_of(resource: Resource, manifest: Manifest) -> Identity:
    metadata = manifest["metadata"]
    return resource.group, resource.kind, metadata.get("namespace") or "", metadata["name"]
