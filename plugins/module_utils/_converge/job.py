"""The converge module's whole job: check everything, then apply or delete, then prune."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from .._cluster.client import Cluster
from .._data import Manifest
from .._errors import InputError
from .applyset import ApplySet, check_name
from .engine import Engine
from .manifests import normalise
from .masking import masked
from .model import NO_SAY, Options, Steward
from .owners import owned_by
from .report import Report
from .sources import Document
from .targets import Placement, resolve


@dataclass(frozen=True)
class Job:
    options: Options
    namespace: str | None = None
    absent: bool = False
    owner_reference: Manifest | None = None
    apply_set: str | None = None
    prune: bool = False
    allow_empty: bool = False
    return_objects: bool = False
    steward: Steward = NO_SAY

    def __post_init__(self) -> None:
        if self.prune and not self.apply_set:
            raise InputError("prune needs apply_set: the set is how a run knows which objects are its own.")
        if self.apply_set:
            check_name(self.apply_set)
            if not self.namespace:
                raise InputError("apply_set needs namespace: that is where the set's parent object is kept.")
        if self.namespace and self.options.namespaces and self.namespace not in self.options.namespaces:
            raise InputError(
                f"namespace: {self.namespace} is not one of namespaces ({', '.join(self.options.namespaces)})."
            )

    def checked(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents, normalised. This is all the checking that needs no server."""
        if self.prune and not documents and not self.allow_empty:
            raise InputError(
                "The input is empty, so prune would delete the whole set. If that is meant, set allow_empty=true."
            )
        return [Document(normalise(document), document.origin) for document in documents]

    def run(self, cluster: Cluster, documents: Sequence[Document], report: Report) -> list[Manifest]:
        """Converge documents that `checked` returned. With `return_objects`, return the objects, Secrets masked."""
        placement = Placement(self.namespace or cluster.default_namespace, self.options.namespaces)
        targets = resolve(cluster, documents, placement, report, self.absent, self.steward)
        if self.owner_reference and not self.absent:
            targets = owned_by(cluster, self.owner_reference, targets, self.namespace, report)
        members = (
            ApplySet(cluster, self.namespace, self.apply_set, self.options, report)
            if self.namespace and self.apply_set
            else None
        )
        engine = Engine(cluster, self.options, report, members.census if members else None)

        applied = []
        if self.absent:
            engine.delete(targets)
        elif members:
            targets = [members.enrol(target) for target in targets]
            # The parent's namespace may come with the first wave, whose kinds are never pruned.
            applied = engine.apply(
                targets, self.return_objects, after_first_wave=partial(members.widen, targets, engine)
            )
        else:
            applied = engine.apply(targets, self.return_objects)

        if members and self.prune:
            if report.has_failures:
                report.warn("Nothing was pruned, because an object failed.")
            else:
                members.prune(targets, engine, dissolve=self.absent)
        order = {target.identity: position for position, target in enumerate(targets)} if applied else {}
        return [
            _for_output(target.live)
            for target in sorted(applied, key=lambda target: order[target.identity])
            if target.live
        ]


def _for_output(live: Manifest) -> Manifest:
    return masked(
        {**live, "metadata": {key: value for key, value in live["metadata"].items() if key != "managedFields"}}
    )
