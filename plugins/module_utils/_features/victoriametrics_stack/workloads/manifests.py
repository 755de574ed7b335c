"""A component's Deployments, StatefulSets or DaemonSet."""

from __future__ import annotations

import re
from typing import Any

from ...._base.data import Manifest, dig, plain
from ..parents.common_checks import has_second_service, is_allowance
from ..parents.components import DATABASES
from .model import Workload
from .parent import filled, manifest
from .pod_builder import PodBuilder
from .pods import pod_template
from .services import second_service_name
from .storage import pvc_templates

SHARD_LABEL = "shard-num"
STAGES = {"balancer": 0, "storage": 1, "select": 2, "insert": 3}
_MEMBER_FLAG = re.compile(r"--?promscrape\.cluster\.(membersCount|memberNum)(=|$)")


def workloads_of(builder: PodBuilder) -> list[Workload]:
    section = builder.section
    spec = {
        "selector": {"matchLabels": builder.selector},
        "template": pod_template(builder),
        "revisionHistoryLimit": section.get("revisionHistoryLimitCount", 10),
        **filled(minReadySeconds=section.get("minReadySeconds")),
        **_FIELDS_OF_KIND[builder.kind](builder),
    }
    whole = manifest("apps/v1", builder.kind, builder.parent.metadata(builder.name, builder.labels), spec=spec)
    behavior = section.get("rollingUpdateStrategyBehavior") or section.get("statefulRollingUpdateStrategyBehavior")
    allowance = plain(dig(behavior, "maxUnavailable", default=1))
    is_autoscaled = "hpa" in section and builder.program != "vmagent"
    return [
        Workload(
            each,
            builder.program,
            STAGES.get(builder.role, 0),
            most_replicas=dig(section, "hpa", "maxReplicas", default=0) if is_autoscaled else None,
            max_unavailable=allowance if is_allowance(allowance) else 1,
        )
        for each in [_shard(builder, whole, number) for number in range(builder.shard_count)] or [plain(whole)]
    ]


def _strategy(name: str, rolling: Manifest | None) -> Manifest:
    return {"type": name, **filled(rollingUpdate=name == "RollingUpdate" and rolling)}


def _deployment_fields(builder: PodBuilder) -> Manifest:
    name = "Recreate" if builder.program in DATABASES else builder.section.get("updateStrategy", "RollingUpdate")
    return {"replicas": builder.replicas, "strategy": _strategy(name, builder.section.get("rollingUpdate"))}


def _daemon_set_fields(builder: PodBuilder) -> Manifest:
    name = builder.section.get("daemonSetUpdateStrategy") or "RollingUpdate"
    return {"updateStrategy": _strategy(name, builder.section.get("daemonSetRollingUpdateStrategyBehavior"))}


def _stateful_set_fields(builder: PodBuilder) -> Manifest:
    section = builder.section
    is_agent = builder.program == "vmagent"
    strategy = section.get("statefulRollingUpdateStrategy" if is_agent else "rollingUpdateStrategy") or "OnDelete"
    is_ordered = builder.component.is_headless and (strategy == "RollingUpdate" or section.get("minReadySeconds"))
    return {
        "replicas": builder.replicas,
        "serviceName": _agent_service_name(builder) if is_agent else builder.name,
        "podManagementPolicy": "OrderedReady" if is_ordered else "Parallel",
        "updateStrategy": {"type": strategy},
        **filled(
            volumeClaimTemplates=pvc_templates(builder),
            persistentVolumeClaimRetentionPolicy=filled(**section.get("persistentVolumeClaimRetentionPolicy", {})),
        ),
    }


_FIELDS_OF_KIND = {
    "Deployment": _deployment_fields,
    "DaemonSet": _daemon_set_fields,
    "StatefulSet": _stateful_set_fields,
}


def _agent_service_name(builder: PodBuilder) -> str:
    """The operator leaves it empty for an agent without shards, and it cannot be changed.

    See https://github.com/VictoriaMetrics/operator/issues/917.
    """
    if has_second_service(builder.component) and dig(builder.section, "serviceSpec", "spec", "clusterIP") == "None":
        return second_service_name(builder)
    return builder.name if builder.shard_count else ""


def _shard(builder: PodBuilder, whole: Manifest, number: int) -> Manifest:
    shard: Manifest = plain(_with_shard_number(whole, str(number)))
    shard["metadata"]["name"] += f"-{number}"
    spec = shard["spec"]
    spec["selector"]["matchLabels"][SHARD_LABEL] = str(number)
    spec["template"]["metadata"]["labels"][SHARD_LABEL] = str(number)
    if builder.scrapes:
        agent = spec["template"]["spec"]["containers"][0]
        agent["args"] = [
            *(each for each in agent["args"] if not _MEMBER_FLAG.match(each)),
            f"-promscrape.cluster.membersCount={builder.shard_count}",
            f"-promscrape.cluster.memberNum={number}",
        ]
    return shard


def _with_shard_number(value: Any, number: str) -> Any:
    if isinstance(value, dict):
        return {_with_shard_number(key, number): _with_shard_number(item, number) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_shard_number(item, number) for item in value]
    return value.replace("%SHARD_NUM%", number) if isinstance(value, str) else value
