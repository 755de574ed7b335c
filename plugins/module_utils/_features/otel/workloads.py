"""A run with `workloads`: for each entry the collector, then the Deployment's annotations, then the ScaledObject.

They are taken back in the opposite order. The collector records the other two, so whatever a run leaves unfinished, the
next one finds.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from ..._base.data import (
    Manifest,
    annotations_of,
    describe,
    is_object_name,
    owner_references_of,
    with_annotations,
    with_labels,
    with_metadata,
)
from ..._base.errors import InputError, SteadyStateError
from ..._base.fields.managed_fields import appliers_of
from ..._base.names import SIDECAR_MANAGER
from ..._base.parallel import in_parallel
from ..._base.reasons import Reason
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..._controller.context import Context, all_objects
from ..._controller.index import Index
from ..._engine import Action, Cause, Identity, Outcome, Target
from ..converge.targets.owner_references import owned_by
from ..kserve.components import is_stopped
from .autoscaling import INSTALL_KEDA, SCALED_OBJECTS, Autoscaling, scaled_deployment, scaled_object
from .entries import BLANK_CONFIG, Workload
from .images import Collectors, image_after
from .injection import DEPLOYMENTS, injecting, revision_of, taking_back
from .pitfalls import INJECT_ANNOTATION, injection_pitfall, scrape_pitfalls
from .policies import (
    COLLECTOR_ANNOTATION,
    DEPLOYMENT_RECORD,
    FIELD_MANAGER,
    SCALED_OBJECT_RECORD,
    SOURCE_LABEL,
    WORKLOADS,
    LabelledAsOurs,
    ScaledForCollector,
)
from .rules import CollectorConfig, collector

_RECORDS = (DEPLOYMENT_RECORD, SCALED_OBJECT_RECORD)
_FROM_ZERO = "With min_replicas 0 it never scales up again, since only its own pods send the metric."


@dataclass
class _Entry:
    workload: Workload
    collector: Target
    deployment: Manifest | None = None  # as it was read
    has_failed: bool = False

    @property
    def is_stopped(self) -> bool:
        return is_stopped(annotations_of(self.collector.manifest))

    def leaving(self, record: str, is_removed: bool) -> set[str]:
        """Return the Deployments, or the ScaledObjects, that this entry has had and is not to have."""
        recorded = annotations_of(self.collector.live or {}).get(record)
        named = annotations_of(self.collector.manifest).get(record)
        names = {recorded, named} if is_removed else {recorded} - {named}
        return {name for name in names if name and is_object_name(name)}


class Workloads:
    def __init__(self, context: Context, collectors: Resource) -> None:
        self._context = context
        self._report = context.report
        self._resource = collectors
        self._engine = context.engine(FIELD_MANAGER)
        self._annotator = context.engine(SIDECAR_MANAGER)

    def converge(self, workloads: Sequence[Workload], config: CollectorConfig, image: str | None) -> None:
        entries = []
        for workload in workloads:
            try:
                entries.append(self._checked_entry(workload, config))
            except InputError as error:
                self._report.failed(self._collector(workload, config).manifest, _about(workload, error))
        entries = self._with_live_collectors(entries)
        running = self._with_deployments([entry for entry in entries if not entry.is_stopped])
        running = self._take_back(running, Cause.PRUNE, is_removed=False)
        in_place = Collectors(self._context, image).apply([entry.collector for entry in running])
        injected = self._inject(running, in_place)
        self._scale([entry for entry in injected if entry.workload.autoscaling], config)
        self._remove([entry for entry in entries if entry.is_stopped], Cause.PRUNE)

    def remove(self, workloads: Sequence[Workload]) -> None:
        entries = [_Entry(workload, self._collector(workload, BLANK_CONFIG)) for workload in workloads]
        self._remove(self._with_live_collectors(entries), Cause.ABSENT)

    @cached_property
    def _scaled_objects(self) -> Resource | None:
        return self._context.cluster.discovery.find(*SCALED_OBJECTS)

    def _collector(self, workload: Workload, config: CollectorConfig) -> Target:
        given = workload.metadata["annotations"] or {}
        annotations = {key: value for key, value in given.items() if key not in _RECORDS}
        if workload.deployment:
            annotations[DEPLOYMENT_RECORD] = workload.deployment
        if workload.autoscaling:
            annotations[SCALED_OBJECT_RECORD] = workload.deployment
        manifest = collector({**workload.metadata, "annotations": annotations}, workload.metric_names, config)
        return Target(
            self._resource, with_labels(manifest, {SOURCE_LABEL: WORKLOADS}), policy=LabelledAsOurs(WORKLOADS)
        )

    def _checked_entry(self, workload: Workload, config: CollectorConfig) -> _Entry:
        entry = _Entry(workload, self._collector(workload, config))
        if entry.is_stopped:
            return entry
        if workload.autoscaling and not config.scaler_endpoint:
            raise InputError("autoscaling needs the setting metricScalerEndpoint, which is empty. See kserve_config.")
        if workload.owner:
            [entry.collector] = owned_by(self._context.cluster, workload.owner, [entry.collector], None, self._report)
        manifest = entry.collector.manifest
        annotations = annotations_of(manifest)
        pitfalls: list[str | None] = [*scrape_pitfalls(annotations)]
        # Without `deployment` we do not see the pods' annotations, so only one that the task gives can be found wrong.
        if INJECT_ANNOTATION in annotations and not workload.deployment:
            pitfalls.append(injection_pitfall(annotations, workload.namespace, workload.name, {workload.name}))
        if workload.autoscaling and workload.autoscaling.min_replicas == 0:
            pitfalls.append(_FROM_ZERO)
        for pitfall in filter(None, pitfalls):
            self._report.warn(pitfall, manifest)
        return entry

    def _read(self, owned: Sequence[tuple[_Entry, Target]]) -> list[tuple[_Entry, Target]]:
        """Return the targets with their live objects. One that cannot be read is reported, and fails its entry."""
        outcomes = self._engine.read([target for entry, target in owned])
        read = []
        for entry, target in owned:
            outcome = outcomes.of(target)
            if outcome.error:
                entry.has_failed = True
            else:
                read.append((entry, target.with_live(outcome.live)))
        return read

    def _with_live_collectors(self, entries: Sequence[_Entry]) -> list[_Entry]:
        for entry, target in self._read([(entry, entry.collector) for entry in entries]):
            entry.collector = target
        return _unfailed(entries)

    def _with_deployments(self, entries: Sequence[_Entry]) -> list[_Entry]:
        named = [
            (entry, _deployment(entry, entry.workload.deployment)) for entry in entries if entry.workload.deployment
        ]
        for entry, target in self._read(named):
            entry.deployment = target.live
            if target.live is None:
                entry.has_failed = True
                missing = SteadyStateError("deployment: it does not exist. Create it first.", Reason.NOT_FOUND)
                self._report.failed(target.manifest, _about(entry.workload, missing))
        return _unfailed(entries)

    def _inject(self, entries: Sequence[_Entry], in_place: dict[Identity, Target]) -> list[_Entry]:
        """Return the entries whose Deployment asks for their collector afterwards."""

        def inject(entry: _Entry) -> bool:
            applied = in_place.get(entry.collector.identity)
            if not entry.deployment or not applied:
                return False
            change = partial(injecting, applied.name, revision_of(applied.manifest, image_after(applied)))
            if change(entry.deployment) is None:
                self._report.unchanged()
                return True
            outcome = self._annotator.edit(DEPLOYMENTS, entry.deployment, change)
            return not (outcome.error or outcome.skip_reason) and outcome.live is not None

        return [entry for entry, is_injected in zip(entries, in_parallel(inject, entries)) if is_injected]

    def _scale(self, entries: Sequence[_Entry], config: CollectorConfig) -> None:
        if not entries:
            return
        if not (resource := self._scaled_objects):
            error = SteadyStateError(
                f"autoscaling needs KEDA, which the cluster lacks. {INSTALL_KEDA}", Reason.KIND_NOT_SERVED
            )
            self._report.failed(all_objects(*SCALED_OBJECTS, None), error)
            return
        read = self._read(
            [
                (entry, _scaled_object(resource, entry, entry.workload.autoscaling, config))
                for entry in entries
                if entry.workload.autoscaling
            ]
        )
        index = Index(self._context.cluster, sorted({entry.workload.namespace for entry in entries}))
        wanted = [(entry, target) for entry, target in read if target.live or self._is_unscaled(index, target)]
        outcomes = self._engine.apply([target for entry, target in wanted])
        for entry, target in wanted:
            if outcomes.of(target).action is Action.CREATED and entry.deployment:
                self._warn_about_replicas(entry.deployment)

    def _is_unscaled(self, index: Index, target: Target) -> bool:
        """Whether no ScaledObject of another name scales the Deployment. If one does, that is reported."""
        try:
            neighbours = index.in_namespace(target.resource, target.namespace).values()
        except ApiError as error:
            self._report.failed(target.manifest, error)
            return False
        for live in neighbours:
            if scaled_deployment(live) == target.name and live["metadata"]["name"] != target.name:
                why = f"{describe(live)} scales this Deployment already, so no second one was made."
                self._report.skipped(target.manifest, Reason.NOT_OURS, why)
                return False
        return True

    def _warn_about_replicas(self, deployment: Manifest) -> None:
        if managers := appliers_of(deployment, ("spec", "replicas")):
            self._report.warn(
                f"{managers[0]} applies its spec.replicas, which KEDA now sets too, so the two will take turns. "
                "Remove that field from the manifest, or add it to ignore_fields.",
                deployment,
            )

    def _remove(self, entries: Sequence[_Entry], cause: Cause) -> None:
        self._engine.delete([entry.collector for entry in self._take_back(entries, cause, is_removed=True)], cause)

    def _take_back(self, entries: Sequence[_Entry], cause: Cause, is_removed: bool) -> list[_Entry]:
        """Return the entries with nothing left to take back. The collectors of the others must keep their records."""
        self._delete_scaled_objects(entries, cause, is_removed)
        leaving = [
            (entry, _deployment(entry, name))
            for entry in _unfailed(entries)
            for name in entry.leaving(DEPLOYMENT_RECORD, is_removed)
        ]

        def take_back(owned: tuple[_Entry, Target]) -> None:
            entry, target = owned
            if target.live:
                _note(entry, self._annotator.edit(DEPLOYMENTS, target.live, partial(taking_back, entry.workload.name)))

        in_parallel(take_back, self._read(leaving))
        return _unfailed(entries)

    def _delete_scaled_objects(self, entries: Sequence[_Entry], cause: Cause, is_removed: bool) -> None:
        names = [(entry, name) for entry in entries for name in entry.leaving(SCALED_OBJECT_RECORD, is_removed)]
        if not names or not (resource := self._scaled_objects):
            return
        leaving = [
            (entry, Target(resource, resource.blank(entry.workload.namespace, name), policy=_policy_of(entry)))
            for entry, name in names
        ]
        outcomes = self._engine.delete([target for entry, target in leaving], cause)
        for entry, target in leaving:
            _note(entry, outcomes.of(target))


def _scaled_object(resource: Resource, entry: _Entry, autoscaling: Autoscaling, config: CollectorConfig) -> Target:
    workload = entry.workload
    manifest = scaled_object(workload.namespace, autoscaling, config.scaler_endpoint)
    manifest = with_annotations(with_labels(manifest, {SOURCE_LABEL: WORKLOADS}), {COLLECTOR_ANNOTATION: workload.name})
    manifest = with_metadata(manifest, ownerReferences=owner_references_of(entry.collector.manifest))
    # No option sets KEDA's other fields, such as cooldownPeriod, so those that someone adds must stay.
    return Target(resource, manifest, policy=_policy_of(entry), overrides={"replace": False})


def _policy_of(entry: _Entry) -> ScaledForCollector:
    return ScaledForCollector(entry.workload.name)


def _deployment(entry: _Entry, name: str) -> Target:
    return Target(DEPLOYMENTS, DEPLOYMENTS.blank(entry.workload.namespace, name))


def _note(entry: _Entry, outcome: Outcome) -> None:
    if outcome.error:
        entry.has_failed = True


def _unfailed(entries: Iterable[_Entry]) -> list[_Entry]:
    return [entry for entry in entries if not entry.has_failed]


def _about(workload: Workload, error: SteadyStateError) -> SteadyStateError:
    return SteadyStateError(f"{workload.title}: {error}", error.reason)
