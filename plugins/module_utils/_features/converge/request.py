"""What one converge task asks for, and the checks of its input that need no server."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field

from ..._base import kinds
from ..._base.data import Manifest, some_of
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass
from ..._engine import NO_POLICY, ObjectPolicy, Options, Report, without_controller_fields, without_records
from .sets.parent import check_name
from .targets.helm_annotations import is_skipped_hook
from .targets.manifests import normalise
from .targets.nulls import without_idle_nulls
from .targets.rules import Rules
from .targets.tuning import without_skipped_hooks
from .turns import Turn


@dataclass(frozen=True)
class Input:
    """It comes from `Request.checked`."""

    documents: Sequence[Document] = ()
    gaps: Sequence[str] = ()  # the places of the input that gave no object
    left_alone: Sequence[Document] = ()  # They are neither applied nor pruned, as a hook is.
    outsiders: Sequence[Document] = ()  # They are applied, but do not join the set.
    spared: Sequence[Document] = ()  # Not even the removal of the set deletes them.
    may_be_empty: bool = False

    def __add__(self, other: Input) -> Input:
        return Input(
            [*self.documents, *other.documents],
            [*self.gaps, *other.gaps],
            [*self.left_alone, *other.left_alone],
            [*self.outsiders, *other.outsiders],
            [*self.spared, *other.spared],
            self.may_be_empty or other.may_be_empty,
        )


@dataclass(frozen=True)
class Request:
    options: Options
    namespace: str | None = None
    state: str = "present"
    rules: Rules = field(default_factory=Rules)
    owner_reference: Manifest | None = None
    apply_set: str | None = None
    prune: bool = False
    allow_empty: bool = False
    return_objects: bool = False
    validate_first: bool = False
    restart_on_config_change: bool = False
    create_namespace: bool = False
    rollback_on_failure: bool = False
    policy: ObjectPolicy = NO_POLICY  # for the objects that are not under strategy=replace
    turn: Turn = field(default_factory=Turn)

    def __post_init__(self) -> None:
        if self.prune and not self.apply_set:
            raise InputError("prune needs apply_set: the set is how a run knows which objects are its own.")
        if not self.apply_set and (rule := next((rule for rule in self.rules if rule.run_once), None)):
            raise InputError(f"{rule.option}.run_once needs apply_set: the set is where a Job's success is recorded.")
        if self.apply_set:
            check_name(self.apply_set)
            if not self.namespace:
                raise InputError("apply_set needs namespace: that is where the set's parent object is kept.")
        if self.namespace and self.options.namespaces and self.namespace not in self.options.namespaces:
            raise InputError(
                f"namespace: {self.namespace} is not one of namespaces ({', '.join(self.options.namespaces)})."
            )

    def checked(self, documents: Sequence[Document], gaps: Sequence[str], report: Report) -> Input:
        """Normalise the documents. This is all the checking that needs no server."""
        hooks = [each for each in documents if is_skipped_hook(each.manifest)]
        return Input([self.normalised(each) for each in without_skipped_hooks(documents, report)], gaps, hooks)

    def normalised(self, document: Document) -> Document:
        if self.options.patch_only and document.may_have_nulls:
            document = document.without_nulls()._replace(patch=document.manifest)
        if document.may_have_nulls and kinds.group_kind(document.manifest) == kinds.CONFIG_MAP:
            document = document._replace(has_null_data=document.manifest.get("data", {}) is None)
        manifest = without_controller_fields(normalise(without_idle_nulls(document)))
        return document._replace(manifest=without_records(manifest) if self.options.patch_only else manifest)

    def raise_if_empty(self, documents: Sequence[Document], gaps: Sequence[str]) -> None:
        if self.prune and not documents and not self.allow_empty:
            why = f" ({some_of(gaps)})" if gaps else ""
            raise InputError(
                f"The input is empty{why}, so prune would delete the whole set. If that is meant, set allow_empty=true."
            )
