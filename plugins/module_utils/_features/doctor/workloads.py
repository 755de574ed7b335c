"""Checks an entry of otel_collector's `workloads`, from what its collector records of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..._base.data import Manifest, annotations_of, dig
from ..otel.injection import template_annotations
from ..otel.pitfalls import INJECT_ANNOTATION
from ..otel.policies import DEPLOYMENT_RECORD, SCALED_OBJECT_RECORD
from .findings import Fault, shown_by
from .running import image_faults, sidecar_faults
from .scaling import never_scales, scaled_object_faults, whole_query_faults

_RUN = "Run the task of otel_collector again, and read its warnings."
_KEDA_DEFAULTS = {"minReplicaCount": 0, "maxReplicaCount": 100}


@dataclass(frozen=True)
class WorkloadCase:
    """The objects of the collector's namespace are None if they could not be read, or are not needed."""

    collector: Manifest
    deployments: Mapping[str, Manifest] | None
    scaled_objects: Mapping[str, Manifest] | None
    pods: Sequence[Manifest]
    has_keda: bool


def asks_for(collector: Manifest, annotations: Mapping[str, str]) -> bool:
    name, namespace = collector["metadata"]["name"], collector["metadata"]["namespace"]
    return annotations.get(INJECT_ANNOTATION) in (name, f"{namespace}/{name}")


def workload_faults(case: WorkloadCase) -> Iterator[tuple[Fault, list[str]]]:
    records = annotations_of(case.collector)
    deployment = records.get(DEPLOYMENT_RECORD)
    if deployment and case.deployments is not None:
        yield from ((fault, []) for fault in _deployment_faults(case, deployment, case.deployments.get(deployment)))
    if not case.pods:
        yield from ((fault, []) for fault in image_faults(case.collector))
    yield from shown_by(case.pods, lambda pod: sidecar_faults(pod, case.collector, deployment or "NAME"))
    if (name := records.get(SCALED_OBJECT_RECORD)) and case.scaled_objects is not None:
        yield from ((fault, []) for fault in dict.fromkeys(_scaling_faults(case, name, case.scaled_objects.get(name))))


def _deployment_faults(case: WorkloadCase, name: str, live: Manifest | None) -> Iterator[Fault]:
    if live is None:
        yield Fault("deployment-absent", f"There is no Deployment {name}.", "Create it, or remove the entry.")
        return
    annotations = template_annotations(live)
    value = annotations.get(INJECT_ANNOTATION)
    subject = f"{INJECT_ANNOTATION} in the pod template of the Deployment {name}"
    if value is None:
        yield Fault("inject-missing", f"{subject} is missing, so the pods get no sidecar.", _RUN)
    elif value.lower() == "false":
        yield Fault("inject-disabled", f"{subject} is {value!r}, so the pods get no sidecar.", f"Remove it. {_RUN}")
    elif not asks_for(case.collector, annotations):
        cause = f"{subject} is {value!r}, which does not name this collector."
        yield Fault("inject-other-collector", cause, f"Remove it. {_RUN}")


def _scaling_faults(case: WorkloadCase, name: str, live: Manifest | None) -> Iterator[Fault]:
    if live:
        filtered = dig(case.collector, "spec", "config", "processors", "filter/metrics", "metrics", "include")
        for trigger in dig(live, "spec", "triggers", default=[]):
            if (query := dig(trigger, "metadata", "metricQuery")) is not None:
                yield from whole_query_faults(query, dig(filtered, "metric_names", default=[]))
        least, most = (dig(live, "spec", field, default=default) for field, default in _KEDA_DEFAULTS.items())
        if most <= least:
            yield never_scales("autoscaling.max_replicas", most, least)
    yield from scaled_object_faults(name, live, _RUN if case.has_keda else "")
