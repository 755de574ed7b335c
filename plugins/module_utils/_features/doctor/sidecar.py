"""Checks how metrics get from a model server, through its sidecar collector, to KEDA."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..._base.data import Manifest, annotations_of, dig
from ..._base.errors import InputError
from ..kserve.components import (
    DEFAULT_PATH,
    DEFAULT_PORT,
    MODE_ANNOTATION,
    PATH_ANNOTATION,
    PORT_ANNOTATION,
    STANDARD,
    components_of,
    mode_named,
)
from ..otel.pitfalls import INJECT_ANNOTATION
from ..otel.policies import is_made_by_kserve
from ..otel.rules import collector
from .case import Case, is_of_kserve_0_15, uses_collector
from .drift import spec_differences
from .findings import Fault
from .ports import port_faults
from .running import image_faults, sidecar_faults
from .scaling import AUTOSCALER_ANNOTATION, component_query_faults

_RECONCILE = "run the playbook steadystate.k8s.reconcile"


def component_faults(case: Case) -> Iterator[Fault]:
    if case.needs_keda:
        yield from _scaling_faults(case)
    if case.uses_collector:
        yield from _metric_faults(case)
    yield from _inject_faults(case)
    if case.uses_collector:
        yield from _collector_faults(case)
        if (path := case.annotations.get(PATH_ANNOTATION, DEFAULT_PATH)) != DEFAULT_PATH:
            yield Fault(
                "path-ignored",
                f"{PATH_ANNOTATION} is {path!r}, but the collector always scrapes {DEFAULT_PATH}.",
                f"Serve the metrics at {DEFAULT_PATH}, and remove the annotation.",
            )


def pod_faults(case: Case, pod: Manifest | None) -> Iterator[Fault]:
    """Yield the pod's faults. If `pod` is None, check the pods that the component would get."""
    if case.uses_collector:
        port = case.annotations.get(PORT_ANNOTATION, DEFAULT_PORT)
        yield from port_faults(case, pod, PORT_ANNOTATION, port, "the collector")
    chosen = _chosen_collector(case)
    if not (case.uses_collector or (chosen and _requests_injection(case))):
        return
    yield from sidecar_faults(pod, chosen, case.component.name) if pod else image_faults(chosen)


def _scaling_faults(case: Case) -> Iterator[Fault]:
    service = case.component.service
    if case.is_standard is False:
        asked = annotations_of(service).get(MODE_ANNOTATION)
        fix = f"Annotate the service with {MODE_ANNOTATION}: {STANDARD}."
        if dig(service, "status", "deploymentMode"):
            why = "as its status records"
            fix = f"{fix} Then create it anew: a recorded mode wins over the annotation."
        elif asked and mode_named(asked) == case.mode:
            why = "by its annotation"
        else:
            why = f"the cluster's default, since {asked!r} is no mode" if asked else "the cluster's default"
        yield Fault(
            "mode-not-standard", f"It runs in {case.mode} mode ({why}). Only {STANDARD} scales on these metrics.", fix
        )
    if (autoscaler := case.annotations.get(AUTOSCALER_ANNOTATION)) != "keda":
        state = "is missing" if autoscaler is None else f"is {autoscaler!r}"
        yield Fault(
            "autoscaler-not-keda",
            f"{AUTOSCALER_ANNOTATION} {state}, so no ScaledObject is made and nothing reads the metrics.",
            f"Annotate the service with {AUTOSCALER_ANNOTATION}: keda.",
        )


def _metric_faults(case: Case) -> Iterator[Fault]:
    fix = "Give each PodMetric a podmetric.metric with backend: opentelemetry and a list metricNames."
    try:
        names = case.component.metric_names()
    except InputError as error:
        yield Fault("metric-invalid", str(error), fix)
        return
    if not names:
        yield Fault("metric-invalid", "No PodMetric names an opentelemetry metric, so no collector is made.", fix)
    else:
        yield from component_query_faults(case, names)


def _inject_faults(case: Case) -> Iterator[Fault]:
    if not case.uses_collector and not _requests_injection(case):
        return
    value = _inject_value(case)
    own = (case.component.namespace, case.component.name)
    fix = f"Set {INJECT_ANNOTATION}: {own[1]} in the annotations of spec.{case.component.role}."
    fix = fix if case.uses_collector else "Name a sidecar collector that exists, or remove the annotation."
    subject = f"{INJECT_ANNOTATION}{'' if value == case.annotations.get(INJECT_ANNOTATION) else ' of the namespace'}"
    if value.lower() in ("", "false"):
        if case.uses_collector and value:
            yield Fault("inject-disabled", f"{subject} is {value!r}, so the pods get no sidecar.", fix)
        elif case.uses_collector:
            unless = ", unless their namespace has it" if case.namespace_annotations is None else ""
            yield Fault("inject-missing", f"{INJECT_ANNOTATION} is missing, so the pods get no sidecar{unless}.", fix)
        return
    namespace, name = _namespace_and_name(case, value)
    if (sidecars := _sidecars(case, namespace)) is None:
        return
    if namespace == own[0]:
        sidecars |= _expected_collectors(case)
    if value.lower() == "true" and len(sidecars) > 1:
        several = ", ".join(sorted(sidecars)[:5]) + (", ..." if len(sidecars) > 5 else "")
        cause = (
            f"{subject} is {value!r}, which needs exactly one sidecar collector in the namespace. "
            f"It could mean {several}."
        )
        yield Fault("inject-ambiguous", cause, fix)
    elif not sidecars or (value.lower() != "true" and name not in sidecars):
        yield Fault("inject-no-collector", f"{subject} is {value!r}, which names no sidecar collector.", fix)
    elif case.uses_collector and value.lower() != "true" and (namespace, name) != own:
        yield Fault(
            "inject-other-collector", f"{subject} is {value!r}, so the pods get that collector, not their own.", fix
        )


def _requests_injection(case: Case) -> bool:
    """Whether the inject annotation is meant for this component.

    An InferenceService's annotation reaches every component, but is meant for those that scale on a collector.
    """
    if INJECT_ANNOTATION in dig(case.component.spec, "annotations", default={}):
        return True
    return INJECT_ANNOTATION in case.annotations and not any(map(uses_collector, components_of(case.component.service)))


def _inject_value(case: Case) -> str:
    """Return the inject annotation that the OpenTelemetry operator would use.

    The pod's value wins. The namespace's is used if the pod has none, or if the pod has `true` and the namespace does
    not turn injection off.
    """
    own = case.annotations.get(INJECT_ANNOTATION, "")
    shared = (case.namespace_annotations or {}).get(INJECT_ANNOTATION, "")
    return shared if not own or (own.lower() == "true" and shared.lower() not in ("", "false")) else own


def _namespace_and_name(case: Case, value: str) -> tuple[str, str]:
    namespace, slash, name = value.partition("/")
    return (namespace, name) if slash else (case.component.namespace, value)


def _sidecars(case: Case, namespace: str) -> set[str] | None:
    found = case.collectors_in(namespace)
    return None if found is None else {name for name, live in found.items() if dig(live, "spec", "mode") == "sidecar"}


def _expected_collectors(case: Case) -> set[str]:
    """Return the collectors that should exist.

    They count as present here, because a missing one has its own finding.
    """
    return {
        *case.planned_collectors,
        *(each.name for each in components_of(case.component.service) if uses_collector(each)),
    }


def _chosen_collector(case: Case) -> Manifest | None:
    value = _inject_value(case)
    namespace, name = _namespace_and_name(case, value)
    sidecars = (_sidecars(case, namespace) if value.lower() not in ("", "false") else None) or set()
    if value.lower() == "true":
        name = min(sidecars) if len(sidecars) == 1 else ""
    return (case.collectors_in(namespace) or {})[name] if name in sidecars else None


def _collector_faults(case: Case) -> Iterator[Fault]:
    component = case.component
    found = case.collectors_in(case.component.namespace)
    if found is None:
        return
    if component.name not in found:
        cause = f"There is no OpenTelemetryCollector {component.name}."
        fix = f"Mend the faults above, if any, and {_RECONCILE}."
        if not case.has_collector_crd:
            cause = f"{cause} The cluster lacks that kind."
            fix = f"Install the OpenTelemetry operator. {fix}"
        yield Fault("collector-absent", cause, fix)
    elif case.collector_config and not is_of_kserve_0_15(found[component.name]):
        with suppress(InputError):  # _metric_faults has already reported this error.
            metadata = {"name": component.name, "annotations": dict(case.annotations)}
            wanted = collector(metadata, component.metric_names(), case.collector_config)["spec"]
            if fields := spec_differences(wanted, found[component.name].get("spec") or {}):
                fix = f"To correct it, {_RECONCILE} (first delete it, if another tool made it)."
                if is_made_by_kserve(found[component.name]):
                    fix = "KServe keeps it, so see that KServe's controller runs, and read its log."
                yield Fault(
                    "collector-differs",
                    f"The collector {component.name} is not what the service and KServe's settings call for: {fields}.",
                    f"{fix} Then restart the pods.",
                )
