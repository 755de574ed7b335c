"""The converge module's whole job: check everything, then apply or delete, then prune."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from .._cluster.client import Cluster
from .._data import Manifest, some_of
from .._errors import InputError
from . import kinds
from .apply.config_revisions import ConfigRevisions
from .apply.ignored_paths import IgnoredPaths
from .apply.input_owners import InputOwners
from .apply.links import Link
from .apply.node_ports import PortMoves, check_no_address_is_shared
from .applyset.parent import ApplySet, check_name
from .applyset.pruning import Pruning
from .applyset.run_once import SucceededJobs, as_run_once
from .delete.blockers import Blockers
from .delete.guards import kept_by_its_chart
from .engine import Engine
from .load.crds import served_by
from .load.exported import without_controller_fields
from .load.manifests import normalise
from .load.nulls import without_idle_nulls
from .load.order import with_custom_objects_after_webhooks, with_waits_between_phases
from .load.owner_references import owned_by
from .load.pitfalls import autoscaler_pitfalls
from .load.rules import Rule
from .load.sources import Document
from .load.targets import Placement, resolve
from .load.tuning import tuned, without_skipped, without_skipped_hooks
from .model import NO_POLICY, ObjectPolicy, Options, Target
from .plan.prerequisites import Prediction
from .report.masking import masked
from .report.report import Report


@dataclass(frozen=True)
class Input:
    """`documents` come from `ConvergeRun.checked`. `gaps` says which places of the input gave no object."""

    documents: Sequence[Document]
    gaps: Sequence[str] = ()
    render_charts: Callable[[Cluster, str], tuple[list[Document], list[str]]] | None = None  # for a namespace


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
    validate_first: bool = False
    restart_on_config_change: bool = False
    policy: ObjectPolicy = NO_POLICY  # for the objects that are not under strategy=replace
    # What earlier tasks of a check run would have changed. The run appends its own.
    predictions: list[Prediction] = field(default_factory=list)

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

    def checked(self, documents: Sequence[Document], report: Report) -> list[Document]:
        """Return the documents, normalised. This is all the checking that needs no server."""
        documents = [without_idle_nulls(each) for each in documents]
        return [
            document._replace(manifest=without_controller_fields(normalise(document)))
            for document in without_skipped_hooks(documents, report)
        ]

    def raise_if_empty(self, documents: Sequence[Document], gaps: Sequence[str]) -> None:
        if self.prune and not documents and not self.allow_empty:
            why = f" ({some_of(gaps)})" if gaps else ""
            raise InputError(
                f"The input is empty{why}, so prune would delete the whole set. If that is meant, set allow_empty=true."
            )

    def run(self, cluster: Cluster, given: Input, report: Report) -> list[Manifest]:
        """With `return_objects`, return the objects, Secrets masked."""
        charts, gaps = self._rendered(cluster, given)
        if charts and self.state == "present" and not self.options.dry_run:
            documents = [*given.documents, *self.checked(charts, Report())]
            if self._install_crds_first(cluster, documents, gaps, report):
                if report.has_failures:
                    return []
                charts, gaps = self._rendered(cluster, given)
        documents = [*given.documents, *self.checked(charts, report)]
        if not self._passes_validation(cluster, documents, gaps, report):
            return []
        return self._converge(cluster, documents, gaps, report)

    def _rendered(self, cluster: Cluster, given: Input) -> tuple[list[Document], Sequence[str]]:
        if not given.render_charts:
            return [], given.gaps
        if not (namespace := self.namespace or cluster.default_namespace):
            raise InputError("helm needs namespace: a chart is rendered for one.")
        charts, gaps = given.render_charts(cluster, namespace)
        return charts, [*given.gaps, *gaps]

    def _install_crds_first(
        self, cluster: Cluster, documents: Sequence[Document], gaps: Sequence[str], report: Report
    ) -> bool:
        """A chart may render more once the input's kinds are served. Return whether there were any to install."""

        def is_new_crd(manifest: Manifest) -> bool:
            defined = served_by(manifest) if kinds.group_kind(manifest) == kinds.CRD else []
            return not all(cluster.discovery.find(each.api_version, each.kind) for each in defined)

        if not any(is_new_crd(each.manifest) for each in documents):
            return False
        targets = self._targets(cluster, documents, gaps, Report())
        if not self._passes_validation(cluster, documents, gaps, report):
            return True
        members = self._apply_set(cluster, report)
        crds = [target for target in targets if is_new_crd(target.manifest)]
        engine = self._engine(cluster, crds, report, members)
        if members:
            members.check_namespace_before_first_wave(targets, engine)
            crds = [members.membership.label_as_member(target) for target in crds]
        engine.apply(crds)
        if not report.has_failures:
            report.unchanged(-len(crds))  # They have their rows, and the rest of the run counts them once more.
        return True

    def _passes_validation(
        self, cluster: Cluster, documents: Sequence[Document], gaps: Sequence[str], report: Report
    ) -> bool:
        if not self.validate_first or self.options.dry_run:
            return True
        trial = Report()
        in_check_mode = replace(self, options=replace(self.options, dry_run=True), return_objects=False, predictions=[])
        in_check_mode._converge(cluster, documents, gaps, trial)
        if trial.has_failures:
            report.copy_failures(trial)
            report.warn("validate_first found an object that is refused, so the run stopped before it wrote any.")
        return not trial.has_failures

    def _converge(
        self, cluster: Cluster, documents: Sequence[Document], gaps: Sequence[str], report: Report
    ) -> list[Manifest]:
        targets = self._targets(cluster, documents, gaps, report)
        if self.state == "absent":
            self._remove(cluster, targets, report)
            return []
        applied = self._apply(cluster, targets, report, () if self.allow_empty else gaps)
        order = {target.identity: position for position, target in enumerate(targets)} if applied else {}
        return [
            _for_output(target.live)
            for target in sorted(applied, key=lambda target: order[target.identity])
            if target.live
        ]

    def _targets(
        self, cluster: Cluster, documents: Sequence[Document], gaps: Sequence[str], report: Report
    ) -> list[Target]:
        """Raise InputError for whatever is wrong with the input as a whole."""
        placement = Placement(self.namespace or cluster.default_namespace, self.options.namespaces)
        documents = without_skipped(cluster, documents, self.rules, placement.default, report)
        self.raise_if_empty(documents, gaps)
        crds = [each.manifest for each in self.predictions if kinds.group_kind(each.manifest) == kinds.CRD]
        targets = [
            tuned(each, self.rules)
            for each in resolve(cluster, documents, placement, report, self.state, self.policy, crds)
        ]
        if self.state == "absent":
            return [kept_by_its_chart(target) for target in targets]
        check_no_address_is_shared(targets)
        if self.owner_reference:
            targets = owned_by(cluster, self.owner_reference, targets, self.namespace, report)
        for warning, manifest in autoscaler_pitfalls(targets, self.options):
            report.warn(warning, manifest)
        targets = with_custom_objects_after_webhooks(with_waits_between_phases(targets), self.options)
        return [self._with_policies(target) for target in targets]

    def _with_policies(self, target: Target) -> Target:
        if target.options(self.options).replace:
            target = replace(target, policy=NO_POLICY)
        return replace(target, runs_once=False) if target.runs_once and self.options.patch_only else as_run_once(target)

    def _apply(self, cluster: Cluster, targets: list[Target], report: Report, gaps: Sequence[str]) -> list[Target]:
        members = self._apply_set(cluster, report)
        jobs = SucceededJobs(members, report) if members else None
        ignored = IgnoredPaths(targets, self.options)
        links = [ConfigRevisions(targets, self.restart_on_config_change), ignored, *filter(None, [jobs])]
        if members:
            targets = [members.membership.label_as_member(target) for target in targets]
        engine = self._engine(cluster, targets, report, members, links)
        engine.gate.protect(targets)
        if members:
            members.check_namespace_before_first_wave(targets, engine)
        pruning = (
            Pruning(cluster, self.options, report, engine, members, targets, gaps) if members and self.prune else None
        )
        engine.phases.blockers = Blockers(report, PortMoves(cluster, self.options, targets), pruning)

        def before_later_waves(unsettled: list[Target]) -> None:
            to_delete = pruning.to_delete() if pruning else []
            if self.options.max_deletions is not None:
                to_delete = to_delete + engine.recreations_among(unsettled)
            engine.gate.count(to_delete)
            # The parent's namespace may come with the first wave, whose kinds are never pruned.
            if members:
                members.widen(targets, engine)

        due = [target for target in targets if not (jobs and jobs.has_succeeded(target))]
        report.unchanged(len(targets) - len(due))
        applied = engine.apply(due, self.return_objects, before_later_waves)
        for warning in [] if report.has_failures else ignored.warnings():
            report.warn(warning)
        if members:
            members.forget_unwritten(targets, engine)
        if pruning:
            pruning.prune()
        if pruning and jobs and not report.has_failures:
            jobs.forget_all_but(targets)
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
        if members and not report.has_failures:
            SucceededJobs(members, report).forget(targets)

    def _engine(
        self,
        cluster: Cluster,
        targets: list[Target],
        report: Report,
        members: ApplySet | None,
        links: Sequence[Link] = (),
    ) -> Engine:
        owners = InputOwners(cluster, targets, self.owner_reference)
        engine = Engine(cluster, self.options, report, members.seen_members if members else None, owners, links)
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
