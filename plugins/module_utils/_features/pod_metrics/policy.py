"""Keeps the admission policy: tries it on probes alone, binds it, and waits until it acts."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from ..._base.data import Manifest, annotations_of, describe, dig
from ..._base.errors import InputError, SteadyStateError
from ..._base.label_selectors import Requirement
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import NAMESPACES, Resource
from ..._cluster.errors import ApiError
from ..._engine import Cause, Engine, Options, Outcomes, Report, Target
from .availability import not_served_message
from .manifests import ADMISSION, BINDING, FIELD_MANAGER, NAME, POLICY, REVISION_ANNOTATION, binding, policy
from .probing import Outcome, Prober, Verdict, lacks_account, sample_pods
from .rules import MetricsConfig
from .selection import CONTROL_PLANE_LABEL, Selection

TRIAL = f"{NAME}-trial"
_UNNARROWED = Selection([], [])
_POLL = 0.15
_ACCOUNT_WAIT = 5  # seconds within which a new namespace gets its default service account
_MOST_NAMESPACES = 10  # to try a probe in


class Policy:
    def __init__(
        self, cluster: Cluster, report: Report, dry_run: bool, probe_namespace: str | None, timeout: float
    ) -> None:
        self._cluster = cluster
        self._report = report
        self._options = Options(FIELD_MANAGER, dry_run, replace=True, concurrency=1)
        self._probe_namespace = probe_namespace
        self._timeout = timeout
        self._prober = Prober(cluster)

    def converge(self, config: MetricsConfig, selection: Selection) -> None:
        if not self._resources:
            raise SteadyStateError(not_served_message(self._cluster.version()), Reason.POLICY_NOT_SERVED)
        for name in sorted(self._control_planes & set(selection.namespaces)):
            self._report.warn(f"The namespace {name} has the label {CONTROL_PLANE_LABEL}, so its pods are left alone.")
        self._remove_left_trial()
        targets = self._observed(self._targets(NAME, config, selection))
        if not self._differs(targets):
            self._report.unchanged(len(targets))
        elif self._options.dry_run:
            self._trial_namespace(selection, config)
            self._engine().apply(targets)
            return
        elif not self._roll_out(targets, config, selection):
            return
        self._confirm(targets, config, selection)

    def remove(self) -> None:
        if not self._resources:
            return
        self._remove_left_trial()
        targets = self._observed(self._targets(NAME))
        outcomes = self._engine().delete(targets[::-1], Cause.ABSENT)
        if (live := targets[0].live) and not self._options.dry_run and not outcomes.failed:
            self._await_stored(live, _has_ended)

    @cached_property
    def _resources(self) -> list[Resource]:
        found = self._cluster.discovery.preferred(ADMISSION, POLICY)
        return [found, self._cluster.resource(found.api_version, BINDING)] if found else []

    def _targets(
        self, name: str, config: MetricsConfig | None = None, selection: Selection = _UNNARROWED
    ) -> list[Target]:
        version = self._resources[0].api_version
        manifests = [policy(version, name, config or MetricsConfig("", ""), selection), binding(version, name)]
        return [Target(resource, manifest) for resource, manifest in zip(self._resources, manifests)]

    def _observed(self, targets: Sequence[Target]) -> list[Target]:
        return [replace(each, live=self._cluster.get_current(each.resource, None, each.name)) for each in targets]

    def _differs(self, targets: Sequence[Target]) -> bool:
        return _has_written(Engine(self._cluster, replace(self._options, dry_run=True)).apply(targets))

    def _engine(self) -> Engine:
        return Engine(self._cluster, self._options, self._report)

    def _trial_engine(self) -> Engine:
        """The trial is off the task's record."""
        return Engine(self._cluster, self._options)

    def _remove_left_trial(self) -> None:
        if self._remove_trial():
            self._report.note_side_effect(f"{POLICY} {TRIAL}, which an interrupted run left, is removed.")

    def _remove_trial(self) -> bool:
        left = self._observed(self._targets(TRIAL))[::-1]
        return _has_written(self._trial_engine().delete(left, Cause.ABSENT))

    def _roll_out(self, targets: Sequence[Target], config: MetricsConfig, selection: Selection) -> bool:
        """Return whether the policy and its binding were written."""
        namespace = self._trial_namespace(selection, config)
        trial = self._targets(TRIAL, config, _trial_selection(config))
        try:
            self._try(trial, namespace, config)
            # One by one, up to the first failure: a policy that could not be repaired must not be bound.
            is_written = not any(self._engine().apply([target]).failed for target in targets)
        except SteadyStateError:
            if (live := targets[0].live) and _is_our_refusal(self._await_stored(live, bool)):
                self._unbind(live)
            raise
        finally:
            self._remove_trial()
        # The server learns of changes in order. Once the trial is over there, the writes before its end count too.
        self._await(trial[0].manifest, _trial_selection(config), [namespace], None, _has_ended)
        return is_written

    def _try(self, trial: Sequence[Target], namespace: str, config: MetricsConfig) -> None:
        revision, deadline, renewal = _revision(trial[0].manifest), time.monotonic() + self._timeout, 0.0
        for pod in sample_pods(_trial_selection(config).sample_labels()):
            verdict = Verdict(Outcome.UNSEEN)
            while verdict.outcome is Outcome.UNSEEN and time.monotonic() < deadline:
                if time.monotonic() > renewal:  # a run beside this one may have ended the trial
                    _raise_failures(self._trial_engine().apply(trial))
                    renewal = time.monotonic() + 3
                verdict = self._prober.ask(namespace, pod, revision, config)
                if _is_our_refusal(verdict):  # someone has edited the policy in force to select, and refuse, any pod
                    self._unbind(None)
                    verdict = Verdict(Outcome.UNSEEN)
                time.sleep(_POLL if verdict.outcome is Outcome.UNSEEN else 0)
            if verdict.outcome is not Outcome.INJECTED:
                raise SteadyStateError(
                    f"{POLICY} {NAME} failed its trial, so it was not written. {self._explained(verdict)}",
                    Reason.TRIAL_FAILED,
                )

    def _trial_namespace(self, selection: Selection, config: MetricsConfig) -> str:
        """Return a namespace that takes probes. In check mode a missing one will do: an earlier task may make it."""
        pod = sample_pods(_trial_selection(config).sample_labels())[0]
        deadline = time.monotonic() + min(_ACCOUNT_WAIT, self._timeout)
        while True:
            refusals = {}
            for namespace in self._anywhere(selection):
                verdict = self._prober.ask(namespace, pod, "nobody", config)
                is_to_come = self._options.dry_run and f'namespaces "{namespace}" not found' in verdict.detail
                if verdict.outcome is not Outcome.BLOCKED or is_to_come:
                    return namespace
                refusals[namespace] = verdict.detail
            if time.monotonic() > deadline or not any(map(lacks_account, refusals.values())):
                reasons = " ".join(f"In {name}: {text}." for name, text in list(refusals.items())[:3])
                raise SteadyStateError(
                    f"{POLICY} {NAME} was not written, because no dry-run pod could be made to try it on. {reasons} "
                    "Set probe_namespace to one where this account may create pods, without the label control-plane.",
                    Reason.PROBE_FAILED,
                )
            time.sleep(_POLL)

    def _confirm(self, targets: Sequence[Target], config: MetricsConfig, selection: Selection) -> None:
        verdict = self._await(targets[0].manifest, selection, self._selected(selection), config, _has_begun)
        if _is_our_refusal(verdict):
            self._unbind(targets[0].manifest)
            raise SteadyStateError(
                f"{POLICY} {NAME} was unbound. {self._explained(verdict)}", Reason.POLICY_REFUSES_PODS
            )
        if verdict.outcome is Outcome.UNSEEN:
            raise SteadyStateError(f"{POLICY} {NAME} is stored. {self._explained(verdict)}", Reason.NOT_IN_EFFECT)
        if verdict.outcome is not Outcome.INJECTED:
            self._report.warn(self._explained(verdict), targets[0].manifest)

    def _unbind(self, refusing: Manifest | None) -> None:
        """Given the policy, also wait until its refusals end."""
        bound = [target for target in self._observed(self._targets(NAME)[1:]) if target.live]
        self._engine().delete(bound, Cause.ABSENT)
        if refusing and not self._options.dry_run:
            self._await_stored(refusing, lambda outcome: outcome is not Outcome.REFUSED)

    def _await_stored(self, live: Manifest, is_done: Callable[[Outcome], bool]) -> Verdict:
        try:
            selection = Selection.of(dig(live, "spec", "matchConstraints", default={}))
            return self._await(live, selection, self._selected(selection), None, is_done)
        except InputError as error:  # someone has given it a selector that no probe can match
            return Verdict(Outcome.BLOCKED, str(error))

    def _await(
        self,
        manifest: Manifest,
        selection: Selection,
        namespaces: Iterable[str],
        config: MetricsConfig | None,
        is_done: Callable[[Outcome], bool],
    ) -> Verdict:
        """Probe, in the first namespace that lets us, until the outcome is the awaited one or time is up."""
        pod, deadline = sample_pods(selection.sample_labels())[0], time.monotonic() + self._timeout
        verdict = Verdict(Outcome.BLOCKED, "no namespace is selected")
        for namespace in namespaces:
            while (
                verdict := self._prober.ask(namespace, pod, _revision(manifest), config)
            ).outcome is not Outcome.BLOCKED:
                if is_done(verdict.outcome) or time.monotonic() > deadline:
                    return verdict
                time.sleep(_POLL)
        return verdict

    def _explained(self, verdict: Verdict) -> str:
        return {
            Outcome.REFUSED: f"A dry-run pod was refused: {verdict.detail}",
            Outcome.DIFFERENT: "A dry-run pod came out with other metric settings. Does another injector act on it?",
            Outcome.BLOCKED: f"No dry-run pod could be made to show that it acts: {verdict.detail}.",
            Outcome.UNSEEN: f"After {self._timeout:g} s (wait_timeout) it had not acted on a dry-run pod. "
            f"Is the admission plugin {POLICY} enabled, and the namespace free of the label {CONTROL_PLANE_LABEL}?",
        }[verdict.outcome]

    def _selected(self, selection: Selection) -> Iterator[str]:
        if not selection.namespaces:
            return self._anywhere(selection)
        names = sorted(selection.namespaces, key=lambda name: name != self._probe_namespace)
        return islice((name for name in names if name not in self._control_planes), _MOST_NAMESPACES)

    def _anywhere(self, selection: Selection) -> Iterator[str]:
        if self._probe_namespace:
            yield self._probe_namespace
            return
        near = [*selection.namespaces[:_MOST_NAMESPACES], self._cluster.default_namespace or "default", "default"]
        yield from (name for name in dict.fromkeys(near) if name not in self._control_planes)
        yield from [name for name in self._namespaces(f"!{CONTROL_PLANE_LABEL}") if name not in near][:_MOST_NAMESPACES]

    @cached_property
    def _control_planes(self) -> set[str]:
        return set(self._namespaces(CONTROL_PLANE_LABEL))

    def _namespaces(self, selector: str) -> list[str]:
        try:
            return [found["metadata"]["name"] for found in self._cluster.list(NAMESPACES, None, selector).items]
        except ApiError as error:
            if error.code != 403:
                raise
            return []


def _raise_failures(outcomes: Outcomes) -> None:
    errors = {describe(each.target.manifest): each.error for each in outcomes if each.error}
    if errors:
        lines = [f"{subject}: {error}" for subject, error in errors.items()]
        raise SteadyStateError("\n".join(lines), next(iter(errors.values())).reason)


def _has_written(outcomes: Outcomes) -> bool:
    """Raise if any has failed, since no report has these outcomes."""
    _raise_failures(outcomes)
    return any(outcome.is_written for outcome in outcomes)


def _revision(manifest: Manifest) -> str:
    return annotations_of(manifest).get(REVISION_ANNOTATION, "")


def _trial_selection(config: MetricsConfig) -> Selection:
    """Its pods lack KServe's label, and name the rule on trial, so no other policy or webhook touches them."""
    rule = _revision(policy("", TRIAL, config, _UNNARROWED))
    return Selection([], [Requirement("steadystate.k8s/trial", "In", (rule,))])


def _is_our_refusal(verdict: Verdict) -> bool:
    return verdict.outcome is Outcome.REFUSED and f"policy '{NAME}'" in verdict.detail


def _has_begun(outcome: Outcome) -> bool:
    return outcome is not Outcome.UNSEEN


def _has_ended(outcome: Outcome) -> bool:
    return outcome is Outcome.UNSEEN
