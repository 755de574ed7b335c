"""What the steps of one converge task share: the request, the cluster, the set and the report."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import field, replace

from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._engine import PATCH_FIELD_MANAGER, Engine, Holdings, Options, Prediction, Report, Target, WriteHook
from .input_owners import InputOwners
from .plan import PlanParts
from .request import Input, Request
from .resolution import Resolved, resolved
from .sets.parent import ApplySet, SetsInCluster
from .turns import Findings, Step, Stop


@dataclass(frozen=True)
class Job:
    request: Request
    cluster: Cluster
    report: Report
    # What earlier tasks of a check run would have changed. This one appends its own.
    predictions: list[Prediction] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    plan: PlanParts | None = None

    @property
    def options(self) -> Options:
        return self.request.options

    @property
    def namespace(self) -> str | None:
        return self.request.namespace or self.cluster.default_namespace

    def resolve(self, given: Input) -> Resolved:
        return resolved(self.request, given, self.cluster, self.predictions, self.report)

    def unreported(self) -> Job:
        return replace(self, report=Report(), plan=None)

    def in_check_mode(self) -> Job:
        request = replace(self.request, options=replace(self.options, dry_run=True), return_objects=False)
        return replace(self, request=request, report=Report(), predictions=[], plan=None)

    def read_set(self, releases: Collection[str] = ()) -> ApplySet | None:
        request, options = self.request, self.options
        if not (request.namespace and request.apply_set):
            return None
        if request.state == "absent":  # There is no other way to say that a set of patches is to go.
            options = replace(options, adopt_managers=(*options.adopt_managers, PATCH_FIELD_MANAGER))
        members = ApplySet(self.cluster, request.namespace, request.apply_set, options, self.report, releases)
        self.findings.set_uid = members.uid
        return members

    def engine(
        self, whole: Resolved, members: ApplySet | None, hooks: Sequence[WriteHook] = (), is_reported: bool = True
    ) -> Engine:
        all_sets = SetsInCluster(self.cluster, self.options.namespaces)
        is_removal = self.request.state == "absent"

        def kinds_in(namespace: str | None) -> list[Resource]:
            own = [*{target.resource for target in whole.targets}, *(members.served_resources() if members else ())]
            return [*all_sets.kinds_in(namespace), *own]

        holdings = Holdings(
            wanted=() if is_removal else whole.targets,
            left_alone=whole.left_alone,
            set_id=members.id if members else "",
            spares_what_pods_use=not is_removal,
            namespace=self.namespace,
            kinds_in=kinds_in,
            is_incomplete=whole.is_incomplete,
            predictions=self.predictions,
        )
        owners = InputOwners(self.cluster, whole.targets, self.request.owner_reference)
        own = [_DeleteWatcher(self), owners, *([members.seen_members] if members else [])]
        return Engine(self.cluster, self.options, self.report if is_reported else None, [*own, *hooks], holdings)

    def stop_if_asked_to(self) -> None:
        """Call this before anything is deleted or taken back."""
        if self.request.turn.step is Step.UNLESS_IT_DELETES:
            raise Stop


class _DeleteWatcher(WriteHook):
    def __init__(self, job: Job) -> None:
        self._job = job

    def will_delete(self, targets: Sequence[Target]) -> None:
        findings = self._job.findings
        findings.to_delete = list(dict.fromkeys([*findings.to_delete, *(each.identity for each in targets)]))
        if targets:
            self._job.stop_if_asked_to()
