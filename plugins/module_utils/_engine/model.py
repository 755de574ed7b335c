"""What callers hand to the engine."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, NamedTuple, Tuple, TypeVar

from .._base.consent import CONFIRM
from .._base.data import Manifest, annotations_of, group_of
from .._base.fields.fieldsets import FieldSet
from .._base.kinds import FIRST_WAVE, GroupKind, Path, wave_of
from .._base.names import HELM_RELEASE
from .._base.parallel import DEFAULT_CONCURRENCY
from .._base.quick_dataclass import dataclass
from .._base.reasons import AnyReason
from .._cluster.discovery import Resource

Identity = Tuple[str, str, str, str]  # group, kind, namespace, name: the version is no part of it
UNREAD: Any = object()
OUR_PREFIX = "steadystate.k8s/"
T = TypeVar("T")
CREATE_ONLY = "steadystate.k8s/create-only"
KEEP = "steadystate.k8s/keep"
PHASE = "steadystate.k8s/phase"
# Users set these. The other annotations under our prefix are our own records.
SWITCHES = (CREATE_ONLY, KEEP, PHASE, CONFIRM)
RECREATING = "steadystate.k8s/recreating"
HELM_POLICY = "helm.sh/resource-policy"
DEFAULT_FIELD_MANAGER = "steadystate"
PATCH_FIELD_MANAGER = "steadystate-patch"


@dataclass(frozen=True)
class Options:
    field_manager: str
    dry_run: bool = False
    replace: bool = False
    ask_server: bool = False
    force_conflicts: bool = True
    adopt_managers: Sequence[str] = ()  # names or shell patterns
    adopt_client_side: bool = True  # whether client-side apply is adopted without being named
    disposable_fields: FieldSet = field(default_factory=dict)  # adopting a manager removes these with no warning
    empty_is_disposable: bool = False  # So is any field that holds nothing, as a Go program writes many.
    adoption_advice: str = ""  # ends the warning about the other fields that it removes
    patch_only: bool = False  # set fields on what exists; create nothing and remove nothing
    ignore_fields: Sequence[Path] = ()
    recreate: bool = False
    successor_inherits: bool = False  # recreate orphans what the object owns, for the new one to adopt
    max_deletions: int | None = None
    delete_contents: bool = False  # a CRD or a Namespace may be deleted with other people's objects inside
    refuses_partial: bool = False  # a manifest that looks like a part of its object must not replace the whole
    empties_data: bool = False  # the manifest has said that it is to have no data
    wait: bool = False
    wait_timeout: float = 120
    concurrency: int = DEFAULT_CONCURRENCY
    namespaces: Sequence[str] = ()  # if any, no namespaced kind is read outside them


class SkipReason(NamedTuple):
    """Why an object is left alone. It is reported as skipped."""

    reason: AnyReason
    msg: str
    warn: bool = True


class ObjectPolicy:
    """A feature's say about one object. It is asked again whenever the object is read again."""

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        """Return why the object may be neither changed nor deleted."""
        return None

    def reason_not_to_write(self, live: Manifest | None) -> SkipReason | None:
        """Return why a change that is due must not be made. With None, the change is to create the object."""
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

    def reason_to_recreate(self, live: Manifest) -> str | None:
        """Return why only a new object will do, though the server might accept an update."""
        return None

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

    def reason_not_to_write(self, live: Manifest | None) -> SkipReason | None:
        return self._inner.reason_not_to_write(live)

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        return self._inner.adjust_to_live(manifest, live)

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return self._inner.is_equivalent(desired, live)

    def fields_to_remove(self, desired: Manifest, live: Manifest) -> FieldSet:
        return self._inner.fields_to_remove(desired, live)

    def reason_to_recreate(self, live: Manifest) -> str | None:
        return self._inner.reason_to_recreate(live)

    def warnings(self, live: Manifest) -> list[str]:
        return self._inner.warnings(live)


class WaitFor(NamedTuple):
    """The user's own test of readiness: the status of a condition, or else the value at a path."""

    value: str
    condition: str = ""
    path: Path = ()


class Container(NamedTuple):
    """One run of a pod's container, as its status shows it."""

    name: str
    id: str
    image: str


Phase = int
DEFAULT_PHASE = 0
FIRST_PHASE = -(2**64)  # of CRDs and Namespaces, which any other object may need


class Position(NamedTuple):
    """When an object is applied. Its turn is above that of its owners in the same wave."""

    phase: Phase
    wave: int
    turn: int = 0


@dataclass(frozen=True)
class Target:
    """An object to apply or delete. A caller that has listed it passes `live` (None: it is not there)."""

    resource: Resource
    manifest: Manifest
    live: Manifest | None = UNREAD
    policy: ObjectPolicy = NO_POLICY
    wait_for: WaitFor | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of the engine's options
    ignore_fields: Sequence[Path] = ()  # besides those of the options
    phase: Phase | None = None
    wave: int | None = None  # if not that of its kind
    release: str = ""  # if it comes from a chart
    runs_once: bool = False
    serves_webhook: bool = False
    patch: Manifest | None = None  # under patch_only, the manifest with the nulls that remove fields
    outgoing: frozenset[Container] = frozenset()  # of a Pod to which this run has given another image

    def options(self, of_task: Options, live: Manifest | None = None) -> Options:
        """Return the options for this object. With `live`, they include taking it over from its Helm release."""
        if not (self.overrides or self.ignore_fields or self.release):
            return of_task
        options = _replaced(of_task, {"ignore_fields": (*of_task.ignore_fields, *self.ignore_fields), **self.overrides})
        if of_task.patch_only:
            return replace(options, replace=False)
        # Helm does not annotate hooks and CRDs. An object of another release is not ours to take.
        if self.release and live and annotations_of(live).get(HELM_RELEASE, self.release) == self.release:
            return replace(options, adopt_managers=(*options.adopt_managers, "helm"))
        return options

    def with_live(self, live: Manifest | None) -> Target:
        return self.changed(live=live)

    def changed(self, **fields: Any) -> Target:
        return _replaced(self, fields)

    @property
    def stage(self) -> Position:
        """Its position, before its owners are taken into account."""
        wave = wave_of(self.kind) if self.wave is None else self.wave
        return Position(FIRST_PHASE if wave == FIRST_WAVE else self.phase or DEFAULT_PHASE, wave)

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


class Prediction(NamedTuple):
    """A change that other objects may depend on. Only a CRD's manifest has more than its identity."""

    action: str
    manifest: Manifest


@dataclass(frozen=True)
class Holdings:
    """What the engine must know of the whole task. A feature whose objects own nothing of the user's has none."""

    wanted: Sequence[Target] = ()  # none of these is collected, and no owner that one names is pruned
    left_alone: Collection[Identity] = ()  # the task names these, and means them to stay as they are
    set_id: str = ""
    spares_what_pods_use: bool = False
    namespace: str | None = None  # where the task keeps its records
    # The kinds to search for dependents in a namespace, or in all. They are asked for only before a delete.
    kinds_in: Callable[[str | None], Iterable[Resource]] = lambda namespace: ()
    is_incomplete: bool = False  # An object of the input has failed before it could become a target.
    # What earlier tasks of a check run would have changed. The engine appends its own changes.
    predictions: list[Prediction] = field(default_factory=list)


def _replaced(original: T, fields: Mapping[str, Any]) -> T:
    """Like `replace`, which takes longer than reading the object did."""
    copy = object.__new__(type(original))
    copy.__dict__.update(original.__dict__, **fields)
    return copy


def is_annotated(manifest: Manifest, switch: str) -> bool:
    """Whether CREATE_ONLY or KEEP is on."""
    return annotations_of(manifest).get(switch, "").lower() == "true"


def keep_annotation(manifest: Manifest) -> str | None:
    """Return the annotation that protects the object from prune and recreate, if it has one."""
    if is_annotated(manifest, KEEP):
        return KEEP
    return HELM_POLICY if annotations_of(manifest).get(HELM_POLICY, "").strip().lower() == "keep" else None


def owner_identity(reference: Manifest, namespace: str | None) -> Identity:
    """Return the identity that an owner reference names, if the owner is in this namespace."""
    return group_of(reference), str(reference.get("kind")), namespace or "", str(reference.get("name"))


def identity_of(resource: Resource, manifest: Manifest) -> Identity:
    metadata = manifest["metadata"]
    return resource.group, resource.kind, metadata.get("namespace") or "", metadata["name"]


def annotated_phase(manifest: Manifest) -> Phase | None:
    """Return None if the annotation is missing, or is no integer."""
    text = annotations_of(manifest).get(PHASE, "")
    return int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else None
