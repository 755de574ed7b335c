"""A component's Deployments, StatefulSets or DaemonSet."""

from __future__ import annotations

import re
from typing import Any

from ...._base.data import Manifest, dig, plain
from ..parents.common_checks import has_second_service, is_allowance
from .draft import Draft
from .model import Workload
from .parent import filled, manifest
from .pods import pod_template
from .services import second_service_name
from .storage import claim_templates, volume_name_of

SHARD_LABEL = "shard-num"
STAGES = {"vmclusterlb": 0, "vmstorage": 1, "vmselect": 2, "vminsert": 3}
_DATABASES = ("vmsingle", "vlsingle", "vmstorage")
_MEMBER_FLAG = re.compile(r"--?promscrape\.cluster\.(membersCount|memberNum)(=|$)")


def workloads_of(draft: Draft) -> list[Workload]:
    section = draft.section
    spec = {
        "selector": {"matchLabels": draft.selector},
        "template": pod_template(draft),
        "revisionHistoryLimit": section.get("revisionHistoryLimitCount", 10),
        **filled(minReadySeconds=section.get("minReadySeconds")),
        **_FIELDS_OF_KIND[draft.kind](draft),
    }
    whole = manifest("apps/v1", draft.kind, draft.parent.metadata(draft.name, draft.labels), spec=spec)
    behavior = section.get("rollingUpdateStrategyBehavior") or section.get("statefulRollingUpdateStrategyBehavior")
    allowance = plain(dig(behavior, "maxUnavailable", default=1))
    return [
        Workload(
            each,
            draft.program,
            STAGES.get(draft.program, 0),
            is_autoscaled="hpa" in section and draft.program != "vmagent",
            max_unavailable=allowance if is_allowance(allowance) else 1,
            data_volume=volume_name_of(draft) if draft.program in _DATABASES else None,
        )
        for each in [_shard(draft, whole, number) for number in range(draft.shard_count)] or [plain(whole)]
    ]


def _strategy(name: str, rolling: Manifest | None) -> Manifest:
    return {"type": name, **filled(rollingUpdate=name == "RollingUpdate" and rolling)}


def _deployment_fields(draft: Draft) -> Manifest:
    name = "Recreate" if draft.program in _DATABASES else draft.section.get("updateStrategy", "RollingUpdate")
    return {"replicas": draft.replicas, "strategy": _strategy(name, draft.section.get("rollingUpdate"))}


def _daemon_set_fields(draft: Draft) -> Manifest:
    name = draft.section.get("daemonSetUpdateStrategy") or "RollingUpdate"
    return {"updateStrategy": _strategy(name, draft.section.get("daemonSetRollingUpdateStrategyBehavior"))}


def _stateful_set_fields(draft: Draft) -> Manifest:
    section = draft.section
    is_agent = draft.program == "vmagent"
    strategy = section.get("statefulRollingUpdateStrategy" if is_agent else "rollingUpdateStrategy") or "OnDelete"
    is_ordered = not is_agent and (strategy == "RollingUpdate" or section.get("minReadySeconds"))
    return {
        "replicas": draft.replicas,
        "serviceName": _agent_service_name(draft) if is_agent else draft.name,
        "podManagementPolicy": "OrderedReady" if is_ordered else "Parallel",
        "updateStrategy": {"type": strategy},
        **filled(
            volumeClaimTemplates=claim_templates(draft),
            persistentVolumeClaimRetentionPolicy=filled(**section.get("persistentVolumeClaimRetentionPolicy", {})),
        ),
    }


_FIELDS_OF_KIND = {
    "Deployment": _deployment_fields,
    "DaemonSet": _daemon_set_fields,
    "StatefulSet": _stateful_set_fields,
}


def _agent_service_name(draft: Draft) -> str:
    """The operator leaves it empty for an agent without shards, and it cannot be changed.

    See https://github.com/VictoriaMetrics/operator/issues/917.
    """
    if has_second_service(draft.component) and dig(draft.section, "serviceSpec", "spec", "clusterIP") == "None":
        return second_service_name(draft)
    return draft.name if draft.shard_count else ""


def _shard(draft: Draft, whole: Manifest, number: int) -> Manifest:
    shard: Manifest = plain(_with_shard_number(whole, str(number)))
    shard["metadata"]["name"] += f"-{number}"
    spec = shard["spec"]
    spec["selector"]["matchLabels"][SHARD_LABEL] = str(number)
    spec["template"]["metadata"]["labels"][SHARD_LABEL] = str(number)
    if draft.scrapes:
        agent = spec["template"]["spec"]["containers"][0]
        agent["args"] = [
            *(each for each in agent["args"] if not _MEMBER_FLAG.match(each)),
            f"-promscrape.cluster.membersCount={draft.shard_count}",
            f"-promscrape.cluster.memberNum={number}",
        ]
    return shard


def _with_shard_number(value: Any, number: str) -> Any:
    if isinstance(value, dict):
        return {_with_shard_number(key, number): _with_shard_number(item, number) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_shard_number(item, number) for item in value]
    return value.replace("%SHARD_NUM%", number) if isinstance(value, str) else value
