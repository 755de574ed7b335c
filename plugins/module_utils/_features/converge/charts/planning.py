"""Decides what a release needs: an install, an upgrade, a rollback, or only the repair of drift. It writes nothing."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field, replace

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, dig, with_metadata
from ...._base.documents import Document, load
from ...._base.errors import InputError
from ...._base.fields.compare import differences
from ...._base.fields.ignored_fields import values_at
from ...._base.names import HELM_RELEASE
from ...._base.quick_dataclass import dataclass
from ...._engine import Engine, Identity, Target
from ..job import Job
from ..plan import Chance
from ..sources.programs import SourceFailed
from ..targets.rules import is_skipped
from .comparison import (
    Disagreement,
    checked,
    differs_steadily,
    disagreement,
    objects_in,
    parts_not_in,
)
from .crds import crds_to_apply
from .helm import Helm, Renderer
from .hooks import hook_documents
from .members import is_applied_by
from .options import Chart
from .reconstruction import as_once_rendered
from .records import History, Record
from .revision import (
    DEPLOYED,
    FAILED,
    INSTALL,
    ROLLBACK,
    UNINSTALLED,
    UNINSTALLING,
    UPGRADE,
    Part,
    Revision,
    written_identity,
)


@dataclass(frozen=True)
class ReleasePlan:
    history: History
    revision: Revision  # what the cluster is to match
    documents: Sequence[Document]
    event: str | None = None  # None if no hook runs
    is_stored: bool = True  # whether the revision has its record
    left_as_it_is: Disagreement = field(default_factory=Disagreement)
    former: Sequence[Document] = ()  # what earlier revisions had, and this one may lack
    crds: Sequence[Document] = ()
    gaps: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.history.name


class Planner:
    """Plans one release."""

    def __init__(self, job: Job, helm: Helm, chart: Chart, namespace: str) -> None:
        self._job = job
        self._helm = helm
        self._chart = chart
        self._namespace = namespace
        self._history = History(job.cluster, job.options, namespace, chart.release)

    def plan(self) -> ReleasePlan:
        if self._chart.revision is not None:
            return self._in_digest(self.rollback_to(self._chart.revision), None)
        renderer = self._helm.renderer(self._chart, self._job.cluster, self._namespace)
        last = self._history.last()
        plan = self._in_digest(self._after(last, renderer) if last else self._first(renderer), renderer)
        gaps = [*renderer.gaps(), *self._emptied_templates(plan, renderer)]
        crds = load(None, [], self._job.report.warn, keeps_nulls=True, texts=renderer.crd_texts())
        if not (
            plan.documents or crds or plan.revision.hooks_for("pre-install") or plan.revision.hooks_for("post-install")
        ):
            gaps.append(f"the chart {self._chart.chart} renders nothing for the release {self._chart.release}")
        predates_records = not last and not plan.event
        return replace(plan, gaps=gaps, crds=crds_to_apply(self._job, crds, plan.name, predates_records))

    def rollback_to(self, number: int, anew: bool = False) -> ReleasePlan:
        last = self._history.last()
        source = self._history.read(number)
        if last and not anew and self._is_copy_of(last.revision, source, number):
            if last.revision.status in (DEPLOYED, UNINSTALLING):
                return self._rolled_back_already(last.revision)
            if last.revision.event == ROLLBACK and last.revision.status != UNINSTALLED:
                return self._changing(last.revision, ROLLBACK, is_stored=True)
        if not (last and source):
            known = ", ".join(map(str, self._history.numbers)) or "none"
            raise InputError(
                f"{self._chart.option}.revision: the release {self._chart.release} in {self._namespace} has no "
                f"revision {number}. It has: {known}."
            )
        release = {**source.revision.release, "version": last.revision.number + 1}
        return self._changing(
            replace(source.revision, release=release).with_info(description=f"Rollback to {number}"), ROLLBACK
        )

    def _in_digest(self, plan: ReleasePlan, renderer: Renderer | None) -> ReleasePlan:
        """Only a preview pays for a second rendering, since only its digest is ever compared."""
        if self._job.plan and (plan.event or not plan.is_stored):
            is_fresh = bool(plan.event) and not plan.is_stored
            chance = self._chance(plan, renderer) if renderer and is_fresh and self._job.options.dry_run else None
            self._job.plan.add_revision(plan.name, [plan.event, plan.revision.whole_input], chance or Chance({}, ()))
        return plan

    def _chance(self, plan: ReleasePlan, renderer: Renderer) -> Chance:
        first = plan.revision
        if first.may_print_the_time or renderer.has_unrecorded_input:
            time.sleep(1 - time.time() % 1)  # until the next second
        second = renderer.render(first.number, plan.event == UPGRADE)
        ours, theirs = objects_in(first, parts_not_in(second, first)), objects_in(second, parts_not_in(first, second))
        fields = {
            identity: [tuple(map(str, path)) for path in differences(manifest, theirs[identity][1])]
            for identity, (template, manifest) in ours.items()
            if identity in theirs
        }
        return Chance(fields, ours.keys() - theirs.keys())

    def _emptied_templates(self, plan: ReleasePlan, renderer: Renderer) -> list[str]:
        """Some charts ship a blank template. It is suspect only if a revision has had something from it."""
        if not (blank := renderer.blank_templates()):
            return []
        revisions = [plan.revision, *(each.revision for each in map(self._history.read, self._history.numbers) if each)]
        used = {part.template.partition("/")[2] for revision in revisions for part in revision.parts}
        return [f"{path} is empty" for name, path in blank.items() if name in used]

    def _first(self, renderer: Renderer) -> ReleasePlan:
        plan = self._changing(renderer.render(1, is_upgrade=False), INSTALL)
        live = self._live_objects(plan.documents)
        if not self._was_applied_without_record(live):
            return plan
        time.sleep(1)  # A template may print the time.
        found = disagreement(plan.revision, self._for_comparison(renderer, 2))
        revision = as_once_rendered(plan.revision, found, live)
        unknown = [Part(f"chart/{name}", "# What it gave is not known.\n") for name in renderer.blank_templates()]
        revision = revision.with_parts([*revision.parts, *unknown])
        return replace(self._unchanged(revision, replace(found, only_in_first=set())), is_stored=False)

    def _was_applied_without_record(self, live: Mapping[Identity, Manifest | None]) -> bool:
        """Whether the chart is installed already. Its CRDs do not show that, nor does one object of another task."""
        manager = self._job.options.field_manager
        objects = [each for identity, each in live.items() if identity[:2] not in (kinds.NAMESPACE, kinds.CRD)]
        ours = [
            each
            for each in objects
            if each and is_applied_by(each, manager) and HELM_RELEASE not in annotations_of(each)
        ]
        return bool(ours) and len(ours) * 2 >= len(objects)

    def _after(self, last: Record, renderer: Renderer) -> ReleasePlan:
        recorded = last.revision
        number = recorded.number + 1
        if recorded.status in (DEPLOYED, UNINSTALLING):
            return self._after_deployed(recorded, renderer)
        if recorded.status != UNINSTALLED and recorded.digest == renderer.digest and recorded.event != ROLLBACK:
            again = renderer.render(recorded.number, recorded.event == UPGRADE)
            if again.has_input_of(recorded) and not (recorded.status == FAILED and self._is_stale(recorded, renderer)):
                return self._changing(recorded, recorded.event, is_stored=True)
        if recorded.status in (UNINSTALLED, "pending-install"):
            return self._changing(renderer.render(number, is_upgrade=False), INSTALL)
        return self._changing(renderer.render(number, is_upgrade=True), UPGRADE)

    def _after_deployed(self, recorded: Revision, renderer: Renderer) -> ReleasePlan:
        number = recorded.number + 1
        failure = None
        # Most runs change nothing, and need the recorded objects. They are parsed while Helm works.
        with ThreadPoolExecutor(1) as pool:
            rendering = pool.submit(renderer.render, number, is_upgrade=True)
            unchanged = self._unchanged(recorded, Disagreement())
            try:
                fresh = rendering.result()
            except SourceFailed as error:
                # A chart may refuse to be upgraded without its passwords. An unchanged task is no upgrade, though.
                failure, fresh = error, self._as_install(renderer, error)
        if self._has_same_input(recorded, fresh, renderer):
            found = disagreement(recorded, fresh)
            if not found.has_additions:
                return replace(unchanged, left_as_it_is=found)
        if failure:
            raise failure
        return self._changing(fresh, UPGRADE)

    def _has_same_input(self, recorded: Revision, fresh: Revision, renderer: Renderer) -> bool:
        if self._chart.force_upgrade or not fresh.has_input_of(recorded):
            return False
        if recorded.digest:
            return recorded.digest == fresh.digest
        return not (renderer.has_unrecorded_input and self._is_stale(recorded, renderer))

    def _is_stale(self, recorded: Revision, renderer: Renderer) -> bool:
        """Whether the chart would now render that revision differently, chance aside."""

        def render() -> Revision:
            time.sleep(1 if renders else 0)  # A template may print the time.
            renders.append(renderer.render(recorded.number, recorded.event != INSTALL))
            return renders[-1]

        renders: list[Revision] = []
        return differs_steadily(recorded, render)

    def _as_install(self, renderer: Renderer, of_upgrade: SourceFailed) -> Revision:
        try:
            return renderer.render(1, is_upgrade=False)
        except SourceFailed:
            raise of_upgrade from None

    def _for_comparison(self, renderer: Renderer, number: int) -> Revision:
        try:
            return renderer.render(number, is_upgrade=True)
        except SourceFailed as error:
            return self._as_install(renderer, error)

    def _is_copy_of(self, revision: Revision, source: Record | None, number: int) -> bool:
        if not source:  # It may have been trimmed since.
            return bool(revision.release["info"].get("description") == f"Rollback to {number}")
        return revision.has_input_of(source.revision) and revision.parts == source.revision.parts

    def _rolled_back_already(self, revision: Revision) -> ReleasePlan:
        """There is no chart to render. A field that the revision before lacks may be only for an install."""
        before = self._history.read(revision.number - 1) if revision.number > 1 else None
        if not before:
            return self._unchanged(revision, Disagreement())
        theirs = objects_in(before.revision, parts_not_in(revision, before.revision))
        fields = {
            identity: [path for path in paths if not values_at(theirs[identity][1], path)]
            for identity, paths in disagreement(revision, before.revision).fields.items()
            if identity in theirs
        }
        return self._unchanged(revision, Disagreement(fields))

    def _unchanged(self, revision: Revision, found: Disagreement) -> ReleasePlan:
        documents = revision.documents(revision.parts, size=self._helm.size)
        return ReleasePlan(self._history, revision, documents, left_as_it_is=found)

    def _changing(self, revision: Revision, event: str, is_stored: bool = False) -> ReleasePlan:
        documents = revision.documents(revision.parts, self._job.report.warn, self._helm.size)
        for hook in (*revision.hooks_for(f"pre-{event}"), *revision.hooks_for(f"post-{event}")):
            hook_documents(revision, hook)  # A malformed one is refused before anything is written.
        history = self._history
        # What may be in the cluster: the last deployed revision, and all attempts since.
        since = max(history.with_status(DEPLOYED), default=0) or min(history.numbers, default=0)
        earlier = [history.read(each) for each in history.numbers if since <= each < revision.number]
        former = [
            document
            for record in filter(None, earlier)
            for document in record.revision.documents(parts_not_in(revision, record.revision))
        ]
        return ReleasePlan(history, revision, documents, event, is_stored, former=former)

    def _live_objects(self, documents: Sequence[Document]) -> dict[Identity, Manifest | None]:
        """Return them by their identity as it is written, apart from those that a rule skips."""
        targets = {}
        for manifest in map(checked, documents):
            if resource := self._job.cluster.discovery.find(manifest["apiVersion"], manifest["kind"]):
                namespace = (dig(manifest, "metadata", "namespace") or self._namespace) if resource.namespaced else None
                if not is_skipped(self._job.request.rules.matching(manifest, namespace)):
                    targets[written_identity(manifest)] = Target(resource, with_metadata(manifest, namespace=namespace))
        outcomes = Engine(self._job.cluster, self._job.options).read(list(targets.values()))
        return {identity: outcomes.of(target).live for identity, target in targets.items()}
