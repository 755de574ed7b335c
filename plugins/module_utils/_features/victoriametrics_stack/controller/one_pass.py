"""One pass over the parents: read, render, write every configuration, roll out, remove, and write the statuses."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from ...._base.consent import raise_unless_confirmed
from ...._base.data import is_terminating
from ...._base.errors import SteadyStateError
from ...._base.fields.fieldsets import FieldSet
from ...._base.parallel import in_parallel
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.index import Index
from ...._engine import Engine, Identity, Options, shortened
from ..core.results import Configuration
from ..core.scope import Run
from ..core.status import ready_condition
from ..stack import PARENTS, is_active
from . import adoption, desired_objects, removal, stored_data, waiting
from .blockers import Blockers
from .child_lists import ChildLists
from .child_objects import ChildWriter, all_but_workloads
from .credentials import rendered_with_credentials
from .desired_objects import Desired
from .failures import failing_alone, raise_if_it_has_problems
from .interests import noting_selections
from .kinds import FIELD_MANAGER, OUTPUT_KINDS, selected_kinds
from .labelled import Labelled
from .overlap import ReadAgain, is_overtaken
from .ownership import FINALIZER, has_finalizer
from .parent_state import ParentState, active
from .pvcs import Pvcs
from .removal import LiveChildren
from .rollout import Progress, Rollout, Tools
from .settings import StackSettings
from .source import ClusterSource, queries_for
from .statuses import Finding, Statuses

_REPLACEMENT_SECONDS = 30  # for a deleted StatefulSet or Service to be gone, whatever the run's own limit
_LONGEST_REASON = 1000
# The API server counts it among the fields of whoever wrote the DaemonSet.
_SET_BY_SERVER: FieldSet = {"f:metadata": {"f:annotations": {"f:deprecated.daemonset.template.generation": {}}}}


@dataclass
class Findings:
    """What the passes of a run add up to. The keys name the parents."""

    seconds_left: float
    overtaken: set[str] | None = None  # the parents of the next pass; at first, all
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    configurations: dict[str, Configuration] = field(default_factory=dict)
    restarts: set[str] = field(default_factory=set)
    homes: set[str] = field(default_factory=set)  # the namespaces in which parents were found
    said: set[object] = field(default_factory=set)

    def is_news(self, what: object) -> bool:
        is_new = what not in self.said
        self.said.add(what)
        return is_new


class Pass:
    """Calls the steps in their order, and keeps what they find in each parent's state."""

    def __init__(self, context: Context, settings: StackSettings, found: Findings, is_last: bool) -> None:
        self._context = context
        self._found = found
        self._is_last = is_last
        self._report = context.report
        self._settings = settings
        self._options = Options(
            FIELD_MANAGER,
            context.dry_run,
            successor_inherits=True,
            empty_is_disposable=True,
            disposable_fields=_SET_BY_SERVER,
            wait_timeout=_REPLACEMENT_SECONDS,
            namespaces=context.namespaces,
        )
        self._engine = Engine(context.cluster, self._options, context.report)
        self._queries = queries_for(settings.kinds)
        self._index = Index(context.cluster, context.namespaces, self._queries, self._report_unlisted, context.dry_run)
        self._source = ClusterSource(context, self._index)
        self._statuses = Statuses(context, self._source, settings.kinds)
        self._pvcs = Pvcs(context)

    def run(self) -> None:
        live_children = self._list()
        states = self._choose_parents()
        self._render(states, live_children)
        self._check(states)

        blockers = Blockers(self._context, self._options, list(active(states).values()), self._settings.adopt)
        writer = ChildWriter(self._context, self._options, blockers, self._settings.adopt)
        self._configure(states, writer)
        self._roll_out(states, writer, blockers)
        self._finish(states, blockers, live_children)

        self._record_data(states)

        due_again = in_parallel(self._conclude, states)
        self._found.overtaken = {str(state.parent) for state, is_due in zip(states, due_again) if is_due}
        self._found.restarts.update(name for state in states for name in state.progress.restarts)
        for state in states:
            row = {"kind": state.parent.kind, "namespace": state.parent.namespace, "name": state.parent.name}
            self._found.rows[str(state.parent)] = {
                **row,
                "status": state.update_status,
                "reason": self._reason_of(state),
            }

    def _report_unlisted(self, resource: Resource, scope: str | None, error: ApiError) -> None:
        """Pods and Namespaces are listed for one parent or selected object, and the failure is then that one's."""
        is_needed = resource.namespaced or self._settings.rendering.trusted_namespaces
        is_reported = resource.kind not in ("Pod", "Namespace") and (is_needed or error.code != 403)
        if is_reported and self._found.is_news((resource, scope)):
            self._context.report_unlisted(resource, scope, error)

    def _list(self) -> LiveChildren:
        """Children are listed before all that they are made of. Otherwise a newer run's work would look outdated."""
        served = filter(None, (self._context.cluster.discovery.find(*kind) for kind in OUTPUT_KINDS))
        outputs = [each for each in served if each.namespaced or not self._context.namespaces]
        selected = selected_kinds(self._settings.kinds)
        children = ChildLists(self._index, [each for each in outputs if each.kind not in selected], self._found.homes)
        children.list_first()
        in_parallel(self._index.listing, [each for each in outputs if each.kind in selected])
        in_parallel(self._source.listed, selected)
        parents = in_parallel(self._source.listed, self._settings.kinds)
        if children.finds_more_in({each.namespace for listed in parents for each in listed}) and not self._is_last:
            raise ReadAgain
        return LiveChildren(self._index, outputs)

    def _choose_parents(self) -> list[ParentState]:
        """Return one for each parent that is ours to work on, and say why the others are not."""
        report, source, kinds = self._report, self._source, self._settings.kinds
        states = []
        for parent in (each for kind in kinds for each in source.listed(kind)):
            live = parent.manifest
            resource = self._context.cluster.resource(live["apiVersion"], parent.kind)
            if self._found.overtaken is not None and str(parent) not in self._found.overtaken:
                continue
            if is_terminating(live):
                if has_finalizer(live):
                    report.warn(f"It is being deleted, and waits for the operator to remove {FINALIZER}.", live)
            elif has_finalizer(live) and not self._settings.adopt:
                msg = "The VictoriaMetrics operator manages it. To take it over, stop the operator and set adopt=true."
                if self._found.is_news(str(parent)):
                    report.skipped(live, Reason.NOT_OURS, msg)
            elif adoption.operator_is_back(live):
                failure = SteadyStateError(adoption.OPERATOR_IS_BACK, Reason.OPERATOR_RUNNING)
                states.append(ParentState(parent, resource, live, failure))
            else:
                selected = PARENTS[parent.kind].selects if is_active(parent) else ()
                unread = next(filter(None, (source.failure_in(kind, parent.namespace) for kind in selected)), None)
                states.append(ParentState(parent, resource, live, unread))
        return states

    def _render(self, states: list[ParentState], live_children: LiveChildren) -> None:
        chosen = [state for state in states if not state.failure and is_active(state.parent)]
        platform = noting_selections(self._context.cluster, self._source, self._settings.kinds)
        rules = Run(
            self._source, self._settings.rendering, self._report.warn, platform=platform, memo=self._context.memo
        )
        parents = [state.parent for state in chosen]
        rendered = rendered_with_credentials(self._engine, self._source, rules, parents, not self._is_last)
        for state, children in zip(chosen, rendered):
            self._found.configurations[str(state.parent)] = children.configuration
            with failing_alone(state.fail):
                raise_if_it_has_problems(children.configuration)
                state.extra_status = children.status
                live = live_children.of(state.parent)
                cluster, adopt = self._context.cluster, self._settings.adopt
                state.desired = desired_objects.desired_of(children, live, cluster, self._index, adopt)
                state.notes = [*stored_data.notes_of(state.desired), *children.configuration.notes]

    def _check(self, states: list[ParentState]) -> None:
        """Of two parents that want one free name, the older gets it."""
        read = desired_objects.read_unlisted(active(states).values(), self._engine, self._index)
        objects = Labelled(self._index)
        taken: set[Identity] = set()
        by_age = sorted(states, key=lambda state: (state.parent.created, str(state.parent)))
        for state, desired in active(by_age).items():
            with failing_alone(state.fail):
                state.desired = desired_objects.with_unlisted(desired, read)
                desired_objects.check(state.desired, taken)
                taken.update(desired.targets)
                self._guard(state, state.desired, objects)

    def _guard(self, state: ParentState, desired: Desired, objects: Labelled) -> None:
        losses = [*stored_data.losses_of(desired, objects), *desired.configuration.losses]
        try:
            raise_unless_confirmed(state.parent.manifest, losses)
        except SteadyStateError as refusal:
            state.refusal, state.desired = refusal, desired_objects.configuration_alone(desired)

    def _configure(self, states: list[ParentState], writer: ChildWriter) -> None:
        """Write all but the workloads, for every parent, before any is waited for."""
        due = {}
        for state in states:
            if not is_active(state.parent) or adoption.operator_is_back(state.live):
                continue
            with failing_alone(state.fail):
                # Even a parent that has failed must not take its data with it.
                has_released = adoption.release_pvcs(self._engine, state.parent, self._index)
                if state.desired and not state.failure:
                    pvcs = self._pvcs.bring_up_to_date(state.desired, self._index)
                    state.progress = Progress(pvcs, has_changed=has_released or pvcs.has_changed)
                    due[state.desired] = all_but_workloads(state.desired, self._index)
        results = writer.apply(due, self._index)
        for state, desired in active(states).items():
            state.applied = results[desired].outcomes
            state.fail(results[desired].failure)
            if any(each.is_written for each in state.applied.values()):
                state.progress = Progress(state.progress.pvcs, has_changed=True)
        for state, desired in active(states).items():
            writer.hasten_rule_files(desired, state.applied, self._index)

    def _roll_out(self, states: list[ParentState], writer: ChildWriter, blockers: Blockers) -> None:
        """The selected objects get their status before the wait, which may take minutes."""
        context = self._context
        seconds = self._found.seconds_left
        deadline = time.monotonic() + seconds
        unreported = Engine(context.cluster, self._options)
        tools = Tools(context, unreported, self._statuses.writer, blockers, self._pvcs, may_wait=seconds > 0)
        configured = active(states)
        state_of = {Rollout(tools, desired, state.progress): state for state, desired in configured.items()}
        rollouts = list(state_of)

        def announce(rollout: Rollout) -> None:
            """Others can tell from the status that a change is under way."""
            state = state_of[rollout]
            state.progress = rollout.progress
            self._report.progress(f"{state.parent}: {state.progress.waits_for}.")
            self._write_status(state)

        waiting.advance(rollouts, writer, self._index)
        applied = [outcome for state in configured for outcome in state.applied.values()]
        self._statuses.write_selected([desired.configuration for desired in configured.values()], applied)
        if not context.dry_run:
            waiting.wait(context, rollouts, writer, self._queries, deadline, announce)
        waiting.conclude(context, rollouts)
        self._found.seconds_left = max(deadline - time.monotonic(), 0)
        for rollout, state in state_of.items():
            state.progress, state.index = rollout.progress, rollout.index
            state.fail(rollout.progress.failure)

    def _finish(self, states: list[ParentState], blockers: Blockers, live_children: LiveChildren) -> None:
        """For each parent whose children are all written, end its adoption, and delete those that it no longer has."""
        taking_over = adoption.Adoption(self._engine, self._source, self._index, self._context.dry_run)
        unwanted = {}
        for state, desired in active(states).items():
            if state.refusal or not state.progress.is_applied:
                continue
            with failing_alone(state.fail):
                former = blockers.remaining(desired)
                if self._settings.adopt:
                    taking_over.release_children(desired, {**state.applied, **state.progress.workloads})
                    former = adoption.released(self._engine, former)
                    taking_over.release_selected(desired)
                    state.live = adoption.without_finalizer(self._engine, state.resource, state.live, is_parent=True)
                unwanted[state] = removal.unwanted_among(former, desired, is_ready=not state.progress.unready)
        due = live_children.of_parents_that_are_gone(self._context, self._source, self._settings.kinds)
        due += [target for targets in unwanted.values() for target in targets]
        failed = removal.delete(self._context, self._options, due)
        for state, targets in unwanted.items():
            with failing_alone(state.fail):
                removal.raise_first_failure(targets, failed)

    def _record_data(self, states: list[ParentState]) -> None:
        recorder = stored_data.Recorder(self._context)
        for state in states:
            if state.desired and state.index and not (state.refusal or state.progress.is_outdated):
                with failing_alone(state.fail):
                    recorder.record(state.desired, state.index)

    def _write_status(self, state: ParentState) -> None:
        generation = state.parent.metadata.get("generation", 0)
        # The operator writes its own status over ours, and each write would call for the other's next.
        if adoption.operator_is_back(state.parent.manifest) and ready_condition(state.live).get("reason") == "Failed":
            return
        found = Finding(state.update_status, self._reason_of(state), state.extra_status, state.failure)
        state.live = self._statuses.write_parent(state.resource, state.live, generation, found)

    def _reason_of(self, state: ParentState) -> str:
        return shortened(self._report.masked_text(state.reason), _LONGEST_REASON)

    def _conclude(self, state: ParentState) -> bool:
        """Write the parent's last status and report its outcome, or else return that it is due again."""
        report, parent, progress = self._report, state.parent, state.progress
        may_start_over = not self._is_last and not progress.is_outdated
        if may_start_over and is_overtaken(state.failure):
            return True
        state.failure = state.refusal or state.failure
        if progress.is_outdated:
            report.warn("It changed while this run waited for it. The next run goes on.", parent.manifest)
        else:
            with failing_alone(state.fail):
                self._write_status(state)
        if may_start_over and state.live["metadata"].get("generation") != parent.metadata.get("generation"):
            return True
        if may_start_over and adoption.operator_is_back(state.live) and not adoption.operator_is_back(parent.manifest):
            return True
        self._statuses.report_change(parent.manifest, state.live)
        for note in progress.pvcs.notes:
            report.warn(note, parent.manifest)
        if state.failure:
            report.failed_afterwards(parent.manifest, state.failure)
        elif progress.waits_for and self._context.run_again:
            self._context.run_again()
        elif progress.waits_for and not progress.is_outdated:
            report.warn(f"It is still expanding, and the next run goes on: {progress.waits_for}.", parent.manifest)
        return False
