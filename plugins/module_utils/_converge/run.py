"""The converge module's whole job: check everything, then apply or delete, then prune."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._cluster.client import Cluster
from .._data import Manifest, some_of
from .._errors import InputError
from . import kinds
from .apply.input_owners import InputOwners
from .apply.node_ports import PortMoves, check_no_address_is_shared
from .applyset.parent import ApplySet, check_name
from .applyset.pruning import Pruning
from .delete.blockers import Blockers
from .engine import Engine
from .load.exported import without_controller_fields
from .load.manifests import normalise
from .load.owner_references import owned_by
from .load.pitfalls import autoscaler_pitfalls
from .load.rules import Rule, with_rules
from .load.sources import Document
from .load.targets import Placement, resolve
from .model import NO_POLICY, ObjectPolicy, Options, Target
from .plan.prerequisites import Prediction
from .report.masking import masked
from .report.report import Report


@dataclass(frozen=True)
class ConvergeRun:
    options: Options
    namespace: str | None = None
    state: str = "present"
    rules: Sequence[Rule] = ()
    owner_reference: Manifest | None = None
    apply_set: str | None = None
    prune: bool = False
    allow_empty: bool = False
    return_objects: bool = False
    policy: ObjectPolicy = NO_POLICY
    # What earlier tasks of a check run would have changed. The run appends its own.
    predictions: list[Prediction] = field(default_factory=list)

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

    def checked(
        self, documents: Sequence[Document], gaps: Sequence[str], warn: Callable[[str], None]
    ) -> list[Document]:
        """Return the documents, normalised. This is all the checking that needs no server."""
        if self.prune and not documents and not self.allow_empty:
            why = f" ({some_of(gaps)})" if gaps else ""
            raise InputError(
                f"The input is empty{why}, so prune would delete the whole set. If that is meant, set allow_empty=true."
            )
        for gap in gaps:
            warn(f"src: {gap}.")
        return [Document(without_controller_fields(normalise(document)), document.origin) for document in documents]

    def run(
        self, cluster: Cluster, documents: Sequence[Document], report: Report, gaps: Sequence[str] = ()
    ) -> list[Manifest]:
        """Converge documents that `checked` returned. With `return_objects`, return the objects, Secrets masked.

        `gaps` says which places of the input gave no object.
        """
        placement = Placement(self.namespace or cluster.default_namespace, self.options.namespaces)
        crds = [each.manifest for each in self.predictions if kinds.group_kind(each.manifest) == kinds.CRD]
        targets = resolve(cluster, documents, placement, report, self.state, self.policy, crds)
        targets = with_rules(targets, self.rules, report.warn)
        if self.state == "absent":
            self._remove(cluster, targets, report)
            return []
        check_no_address_is_shared(targets)
        if self.owner_reference:
            targets = owned_by(cluster, self.owner_reference, targets, self.namespace, report)
        for warning, manifest in autoscaler_pitfalls(targets, self.options):
            report.warn(warning, manifest)
        applied = self._apply(cluster, targets, report, () if self.allow_empty else gaps)
        order = {target.identity: position for position, target in enumerate(targets)} if applied else {}
        return [
            _for_output(target.live)
            for target in sorted(applied, key=lambda target: order[target.identity])
            if target.live
        ]

    def _apply(self, cluster: Cluster, targets: list[Target], report: Report, gaps: Sequence[str]) -> list[Target]:
        members = self._apply_set(cluster, report)
        if members:
            targets = [members.membership.label_as_member(target) for target in targets]
        engine = self._engine(cluster, targets, report, members)
        engine.gate.protect(targets)
        if members:
            members.check_namespace_before_first_wave(targets, engine)
        pruning = (
            Pruning(cluster, self.options, report, engine, members, targets, gaps) if members and self.prune else None
        )
        engine.blockers = Blockers(report, PortMoves(cluster, self.options, targets), pruning)

        def before_later_waves(unsettled: list[Target]) -> None:
            to_delete = pruning.to_delete() if pruning else []
            if self.options.recreate and self.options.max_deletions is not None:
                to_delete = to_delete + engine.recreations_among(unsettled)
            engine.gate.count(to_delete)
            # The parent's namespace may come with the first wave, whose kinds are never pruned.
            if members:
                members.widen(targets, engine)

        applied = engine.apply(targets, self.return_objects, before_later_waves)
        if members:
            members.forget_unwritten(targets, engine)
        if pruning:
            pruning.prune()
        return applied

    def _remove(self, cluster: Cluster, targets: list[Target], report: Report) -> None:
        members = self._apply_set(cluster, report)
        engine = self._engine(cluster, targets, report, members)
        if members:
            targets = [members.membership.unless_anothers(target) for target in targets]
        if members and self.prune:
            Pruning(cluster, self.options, report, engine, members, targets).remove_set()
        else:
            engine.delete(targets)

    def _engine(self, cluster: Cluster, targets: list[Target], report: Report, members: ApplySet | None) -> Engine:
        owners = InputOwners(cluster, targets, self.owner_reference)
        engine = Engine(cluster, self.options, report, members.seen_members if members else None, owners)
        engine.prerequisites.continue_from(self.predictions)
        engine.gate.search_among(lambda: {target.resource for target in targets})
        if members:
            engine.gate.search_among(members.served_resources)
        return engine

    def _apply_set(self, cluster: Cluster, report: Report) -> ApplySet | None:
        if not (self.namespace and self.apply_set):
            return None
        return ApplySet(cluster, self.namespace, self.apply_set, self.options, report)


def _for_output(live: Manifest) -> Manifest:
    return masked(
        {**live, "metadata": {key: value for key, value in live["metadata"].items() if key != "managedFields"}}
    )
