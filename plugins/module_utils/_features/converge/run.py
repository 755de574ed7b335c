"""The converge module's whole job: check everything, then apply or delete, then prune."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import List, Tuple

from ..._base import kinds
from ..._base.data import Manifest, some_of, uid_of
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._base.masking import masked
from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._engine.crds import served_by
from ..._engine.engine import Engine
from ..._engine.exported import without_controller_fields
from ..._engine.guards import kept_by_its_chart
from ..._engine.hooks import WriteHook
from ..._engine.model import (
    FIRST_PHASE,
    NO_POLICY,
    PATCH_FIELD_MANAGER,
    Holdings,
    Identity,
    ObjectPolicy,
    Options,
    Target,
    keep_annotation,
)
from ..._engine.plan.marks import without_records
from ..._engine.plan.prerequisites import Prediction
from ..._engine.report.report import Report
from ..._engine.write.blockers import Blockers
from ..._engine.write.node_ports import PortMoves, check_no_address_is_shared
from .charts.helm_annotations import is_skipped_hook
from .ignored_paths import IgnoredPaths
from .input_owners import InputOwners
from .restarts import ConfigRevisions
from .sets.additions import Additions
from .sets.parent import ApplySet, SetsInCluster, check_name
from .sets.pruning import Pruning
from .sets.run_once import SucceededJobs, as_run_once
from .sets.unapplied import record_unapplied
from .targets.manifests import normalise
from .targets.nulls import without_idle_nulls
from .targets.order import with_custom_objects_after_webhooks, with_waits_between_phases
from .targets.owner_references import owned_by
from .targets.pitfalls import autoscaler_pitfalls
from .targets.placement import Placement, resolve
from .targets.rules import Rule
from .targets.tuning import possible_identities, tuned, without_skipped, without_skipped_hooks
from .turns import Findings, Step, Stop, Turn


@dataclass(frozen=True)
class Input:
    """It comes from `ConvergeRun.checked`."""

    documents: Sequence[Document] = ()
    gaps: Sequence[str] = ()  # the places of the input that gave no object
    idle_hooks: Sequence[Document] = ()  # Helm's hooks that are never applied

    def __add__(self, other: Input) -> Input:
        return Input(
            [*self.documents, *other.documents], [*self.gaps, *other.gaps], [*self.idle_hooks, *other.idle_hooks]
        )


RenderCharts = Callable[[Cluster, str], Tuple[List[Document], List[str]]]  # for a namespace; with the gaps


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
    turn: Turn = field(default_factory=Turn)
    findings: Findings = field(default_factory=Findings)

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
        return Input([self._normalised(each) for each in without_skipped_hooks(documents, report)], gaps, hooks)

    def _normalised(self, document: Document) -> Document:
        if self.options.patch_only and document.may_have_nulls:
            document = document.without_nulls()._replace(patch=document.manifest)
        manifest = without_controller_fields(normalise(without_idle_nulls(document)))
        return document._replace(manifest=without_records(manifest) if self.options.patch_only else manifest)

    def raise_if_empty(self, documents: Sequence[Document], gaps: Sequence[str]) -> None:
        if self.prune and not documents and not self.allow_empty:
            why = f" ({some_of(gaps)})" if gaps else ""
            raise InputError(
                f"The input is empty{why}, so prune would delete the whole set. If that is meant, set allow_empty=true."
            )

    def run(self, cluster: Cluster, given: Input, render_charts: RenderCharts | None, report: Report) -> list[Manifest]:
        """With `return_objects`, return the objects, Secrets masked."""
        try:
            charts = self._rendered(cluster, render_charts)
            needs_kinds = (charts[0] or self.validate_first) and self.state == "present" and not self.options.dry_run
            if needs_kinds and self._install_crds_first(cluster, given + self.checked(*charts, Report()), report):
                if report.has_failures:
                    return []
                charts = self._rendered(cluster, render_charts)
            whole = given + self.checked(*charts, report)
            return self._converge(cluster, whole, report) if self._passes_validation(cluster, whole, report) else []
        except Stop:
            self.findings.has_stopped = True
            return []

    def _rendered(self, cluster: Cluster, render_charts: RenderCharts | None) -> tuple[list[Document], list[str]]:
        if not render_charts:
            return [], []
        if not (namespace := self.namespace or cluster.default_namespace):
            raise InputError("helm needs namespace: a chart is rendered for one.")
        return render_charts(cluster, namespace)

    def _install_crds_first(self, cluster: Cluster, given: Input, report: Report) -> bool:
        """Once the input's kinds are served, a chart may render more, and the server can validate their objects.

        Return whether there were any to install.
        """

        def is_new_crd(manifest: Manifest) -> bool:
            defined = served_by(manifest) if kinds.group_kind(manifest) == kinds.CRD else []
            return not all(cluster.discovery.find(each.api_version, each.kind) for each in defined)

        if not any(is_new_crd(each.manifest) for each in given.documents):
            return False
        targets = self._targets(cluster, given, Report())[0]
        if not self._passes_validation(cluster, given, report):
            return True
        members = self._apply_set(cluster, report)
        first = [target for target in targets if target.stage.phase == FIRST_PHASE]
        links = [Additions(members.id, self.options)] if members else []
        engine = self._engine(cluster, first, report, members, links)
        if members:
            members.check_namespace_before_first_wave(targets, engine)
            first = [members.membership.label_as_member(target) for target in first]
        engine.apply(first)
        if not report.has_failures:
            report.unchanged(-len(first))  # The rest of the run counts them once more.
        return True

    def _passes_validation(self, cluster: Cluster, given: Input, report: Report) -> bool:
        if not self.validate_first or self.options.dry_run:
            return True
        trial = Report()
        in_check_mode = replace(self, options=replace(self.options, dry_run=True), return_objects=False, predictions=[])
        in_check_mode._converge(cluster, given, trial)
        if trial.has_failures:
            report.copy_failures(trial)
            report.warn("validate_first found an object that is refused, so the run stopped before it wrote any.")
        return not trial.has_failures

    def _converge(self, cluster: Cluster, given: Input, report: Report) -> list[Manifest]:
        if self.turn.step is Step.PRUNE:
            self._prune_postponed(cluster, report)
            return []
        targets, left_alone = self._targets(cluster, given, report)
        gaps = () if self.allow_empty else given.gaps
        if self.state == "absent":
            self._remove(cluster, targets, left_alone, report)
            return []
        applied = {target.identity: target.live for target in self._apply(cluster, targets, left_alone, gaps, report)}
        in_order = (applied.get(target.identity) for target in (targets if applied else ()))
        return [_for_output(live) for live in in_order if live]

    def _targets(self, cluster: Cluster, given: Input, report: Report) -> tuple[list[Target], set[Identity]]:
        """Return the targets, and the objects that the input names but that are to stay as they are.

        Raise InputError for whatever is wrong with the input as a whole.
        """
        placement = Placement(self.namespace or cluster.default_namespace, self.options.namespaces)
        documents, skipped = without_skipped(cluster, given.documents, self.rules, placement.default, report)
        self.raise_if_empty(documents, given.gaps)
        crds = [each.manifest for each in self.predictions if kinds.group_kind(each.manifest) == kinds.CRD]
        targets = [
            tuned(each, self.rules)
            for each in resolve(cluster, documents, placement, report, self.state, self.policy, crds)
        ]
        if self.state == "absent":
            kept = {target.identity for target in targets if self.apply_set and keep_annotation(target.manifest)}
            return targets, kept | possible_identities(skipped, placement.default)
        check_no_address_is_shared(targets)
        if self.owner_reference:
            targets = owned_by(cluster, self.owner_reference, targets, self.namespace, report)
        for warning, manifest in autoscaler_pitfalls(targets, self.options):
            report.warn(warning, manifest)
        targets = with_custom_objects_after_webhooks(with_waits_between_phases(targets), self.options)
        return [self._with_policies(each) for each in targets], possible_identities(given.idle_hooks, placement.default)

    def _with_policies(self, target: Target) -> Target:
        if target.options(self.options).replace:
            target = replace(target, policy=NO_POLICY)
        if target.kind == kinds.SECRET and target.manifest.get("data") == {}:
            manifest = {key: value for key, value in target.manifest.items() if key != "data"}
            target = replace(target, manifest=manifest, overrides={**target.overrides, "empties_data": True})
        return replace(target, runs_once=False) if target.runs_once and self.options.patch_only else as_run_once(target)

    def _apply(
        self, cluster: Cluster, targets: list[Target], left_alone: set[Identity], gaps: Sequence[str], report: Report
    ) -> list[Target]:
        members = self._apply_set(cluster, report)
        jobs = SucceededJobs(members, report) if members else None
        ignored = IgnoredPaths(targets, self.options)
        revisions = ConfigRevisions(targets, self.restart_on_config_change)
        links: list[WriteHook] = [revisions, ignored]
        if members and jobs:
            links += [jobs, Additions(members.id, self.options)]
            targets = [members.membership.label_as_member(target) for target in targets]
        engine = self._engine(cluster, targets, report, members, links, left_alone)
        pruning = None
        if members:
            members.check_namespace_before_first_wave(targets, engine)
        if members and self.prune:
            pruning = Pruning(
                *(cluster, self.options, report, engine, members, targets, gaps),
                is_left_alone=lambda member: member.identity in left_alone,
                wanted_later=self.turn.wanted_later,
            )
        engine.phases.blockers = Blockers(report, PortMoves(cluster, self.options, targets), pruning)
        if self.turn.step is Step.APPLY and not self.options.patch_only:
            self.findings.wanted = [target.identity for target in targets]

        def before_later_waves(unsettled: list[Target]) -> None:
            to_delete = pruning.to_count() if pruning else []
            if self.options.max_deletions is not None:
                to_delete = to_delete + engine.recreations_among(unsettled)
            self._before_deleting(members, to_delete, has_other_removals=bool(pruning and pruning.leaving()))
            engine.gate.count(to_delete)
            # The parent's namespace may come with the first wave, whose kinds are never pruned.
            if members:
                members.widen(targets, engine)

        due = [target for target in targets if not (jobs and jobs.has_succeeded(target))]
        report.unchanged(len(targets) - len(due))
        applied = engine.apply(due, self.return_objects, before_later_waves)
        if not report.has_failures and (outdated := list(filter(revisions.is_outdated, targets))):
            again = Report(report.with_diff)
            applied += self._engine(cluster, targets, again, members, links).apply(outdated, self.return_objects)
            report.amend(again)
        for warning in [] if report.has_failures else ignored.warnings():
            report.warn(warning)
        if members and jobs:
            self._finish_set(members, jobs, pruning, targets, engine, report)
        return applied

    def _finish_set(
        self,
        members: ApplySet,
        jobs: SucceededJobs,
        pruning: Pruning | None,
        targets: list[Target],
        engine: Engine,
        report: Report,
    ) -> None:
        members.forget_unwritten(targets, engine)
        self.findings.set_uid = members.uid
        missing = () if self.options.patch_only else engine.batch.never_written
        failed = [target.manifest for target in targets if target.identity in missing] if missing else []
        record_unapplied(members, failed, None if self.prune else (target.manifest for target in targets))
        if not pruning:
            return
        if self.turn.step is Step.APPLY:
            self.findings.to_prune = pruning.postpone()
        else:
            pruning.prune()
        if not report.has_failures:
            jobs.forget_all_but(targets)

    def _prune_postponed(self, cluster: Cluster, report: Report) -> None:
        if members := self._apply_set(cluster, report):
            engine = self._engine(cluster, [], report, members)
            Pruning(
                *(cluster, self.options, report, engine, members, []),
                is_left_alone=lambda member: uid_of(member.manifest) not in self.turn.to_prune,
            ).prune()

    def _remove(self, cluster: Cluster, targets: list[Target], left_alone: set[Identity], report: Report) -> None:
        members = self._apply_set(cluster, report)
        engine = self._engine(cluster, targets, report, members, left_alone=left_alone)
        if not members:
            named = engine.read([kept_by_its_chart(target) for target in targets])
            self._before_deleting(None, [each for each in named if each.live])
            engine.delete(named)
            return
        removal = Pruning(
            *(cluster, self.options, report, engine, members, targets),
            is_left_alone=lambda member: (
                member.manifest is member.live
                and (member.identity in left_alone or member.identity in self.turn.wanted_later)
            ),
        )
        removal.remove_set(self.prune, partial(self._before_deleting, members))
        if not report.has_failures:
            SucceededJobs(members, report).forget([each for each in targets if each.identity not in left_alone])
            record_unapplied(members, [], None if self.prune else (target.manifest for target in targets))

    def _before_deleting(
        self, members: ApplySet | None, to_delete: Sequence[Target], has_other_removals: bool = False
    ) -> None:
        self.findings.set_uid = members.uid if members else ""
        self.findings.to_delete = [each.identity for each in to_delete]
        if self.turn.step is Step.UNLESS_IT_DELETES and (to_delete or has_other_removals):
            raise Stop

    def _engine(
        self,
        cluster: Cluster,
        targets: list[Target],
        report: Report,
        members: ApplySet | None,
        links: Sequence[WriteHook] = (),
        left_alone: Collection[Identity] = (),
    ) -> Engine:
        all_sets = SetsInCluster(cluster, self.options.namespaces)

        def kinds_in(namespace: str | None) -> list[Resource]:
            own = [*{target.resource for target in targets}, *(members.served_resources() if members else ())]
            return [*all_sets.kinds_in(namespace), *own]

        holdings = Holdings(
            wanted=() if self.state == "absent" else targets,
            left_alone=left_alone,
            set_id=members.id if members else "",
            spares_what_pods_use=self.state != "absent",
            namespace=self.namespace or cluster.default_namespace,
            kinds_in=kinds_in,
        )
        owners = InputOwners(cluster, targets, self.owner_reference)
        seen_members = members.seen_members if members else None
        engine = Engine(cluster, self.options, report, seen_members, owners, links, holdings)
        engine.prerequisites.continue_from(self.predictions)
        return engine

    def _apply_set(self, cluster: Cluster, report: Report) -> ApplySet | None:
        if not (self.namespace and self.apply_set):
            return None
        options = self.options
        if self.state == "absent":  # There is no other way to say that a set of patches is to go.
            options = replace(options, adopt_managers=(*options.adopt_managers, PATCH_FIELD_MANAGER))
        return ApplySet(cluster, self.namespace, self.apply_set, options, report)


def _for_output(live: Manifest) -> Manifest:
    return masked(
        {**live, "metadata": {key: value for key, value in live["metadata"].items() if key != "managedFields"}}
    )
