"""Where each scrape kind's job finds its targets, and the relabel rules that pick and label them.

Each `_targets` function takes its own fields out of a converted endpoint, which leaves a job. It puts the job's
discovery in, and returns the rules.
"""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest
from ...._base.field_tables import text_or_list
from ..core.marks import ParentText
from ..core.scope import Scope
from ..core.selectors import check_selector, selector_text
from .agent import Agent
from .endpoint_tables import attached_metadata
from .relabeling import META, REGEX, container_port, copy, fill, keep, selecting, set_label

_NODE_PODS = "spec.nodeName=%{KUBE_NODE_NAME}"
_ONLY_IN_SERVED = "Its jobs that ask for any namespace discover only in those that the option namespaces lists."


class Selected(NamedTuple):
    scope: Scope
    agent: Agent
    spec: Manifest  # converted
    scrape_class: Manifest


def discovery_of(selected: Selected, role: str, source: Manifest, asked: Manifest, *steps: str | int) -> Manifest:
    """`source` has the selectors and is at `steps`, and `asked` is the metadata to attach."""
    agent = selected.agent
    item = {"role": role, **agent.fields.get("apiServerConfig", {})}
    role = _current_role(role)
    if selected.scope.kube_object.kind != "VMNodeScrape":
        chosen = {} if agent.ignores_namespace_selectors else source.get("namespaceSelector", {})
        if not chosen.get("any"):
            item["namespaces"] = {"names": chosen.get("matchNames") or [selected.scope.kube_object.namespace]}
        elif agent.reach.served and "api_server" not in item:
            item["namespaces"] = {"names": sorted(agent.reach.served)}
            selected.scope.notes.append(_ONLY_IN_SERVED)
    agent.reach.check(item, selected.scope, *steps, *(() if role == "node" else ("namespaceSelector",)))
    if attached := asked and attached_metadata(asked, role, selected.scope):
        item.update(attached)
        agent.reach.check(item, selected.scope, "attach_metadata")
    text = selector_text(source.get("selector", {})) if agent.fields.get("enableKubernetesAPISelectors") else ""
    if agent.is_daemon_set:
        item["selectors"] = [{"role": "pod", "field": ParentText(_NODE_PODS), **({"label": text} if text else {})}]
    elif text:
        roles = [role, "service"] if role.startswith("endpoint") else [role]
        item["selectors"] = [{"role": each_role, "label": text} for each_role in roles]
    return item


def _current_role(role: str) -> str:
    return "endpointslice" if role == "endpointslices" else role


def selecting_rules(selected: Selected, role: str, source: Manifest) -> list[Manifest]:
    return (
        [] if selected.agent.fields.get("enableKubernetesAPISelectors") else selecting(role, source.get("selector", {}))
    )


def _asked_metadata(selected: Selected, job: Manifest) -> Manifest:
    own = job.pop("attach_metadata", {})
    return {**selected.spec.get("attach_metadata", {}), **selected.scrape_class.get("attachMetadata", {}), **own}


def _job_from_label(role: str, spec: Manifest) -> list[Manifest]:
    return [fill(role, spec["jobLabel"], "job")] if "jobLabel" in spec else []


def _endpoint_label(port: str | None, target_port: str | int | None) -> list[Manifest]:
    value = port or ("" if target_port is None else str(target_port))
    return [set_label("endpoint", value)] if value else []


def _address_target(prefix: str, kind: str) -> Manifest:
    return {
        "source_labels": [f"{prefix}_address_target_kind", f"{prefix}_address_target_name"],
        "separator": ";",
        "regex": f"{kind};(.*)",
        "replacement": "${1}",
        "target_label": kind.lower(),
    }


def service_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    spec = selected.spec
    role = spec.get("discoveryRole") or (
        "endpointslice" if selected.scope.run.settings.enforce_endpoint_slices else "endpoints"
    )
    job["kubernetes_sd_configs"] = [discovery_of(selected, role, spec, _asked_metadata(selected, job))]
    prefix = META + ("endpoint" if role == "endpoints" else _current_role(role))
    has_pods = role != "service"
    port = job.pop("port", None)
    target_port = job.pop("targetPort", None)
    target_port = target_port if has_pods else None
    rules = selecting_rules(selected, "service", spec)
    rules += [keep(f"{prefix}_port_name", port)] if port else container_port(target_port)
    if has_pods:
        rules += [_address_target(prefix, "Node"), _address_target(prefix, "Pod")]
        rules += [copy(f"{META}pod_name", "pod"), copy(f"{META}pod_container_name", "container")]
    rules += [copy(f"{META}namespace", "namespace"), copy(f"{META}service_name", "service")]
    rules += [fill("service", key) for key in spec.get("targetLabels", ())]
    rules += [fill("pod", key) for key in spec.get("podTargetLabels", ()) if has_pods]
    rules.append({**copy(f"{META}service_name", "job"), "replacement": "${1}"})
    return rules + _job_from_label("service", spec) + _endpoint_label(port, target_port)


def pod_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    spec = selected.spec
    job["kubernetes_sd_configs"] = [discovery_of(selected, "pod", spec, _asked_metadata(selected, job))]
    port, number, target_port = (job.pop(key, None) for key in ("port", "portNumber", "targetPort"))
    rules = [keep(f"{META}pod_phase", "(Failed|Succeeded)", "drop")] if job.pop("filterRunning", True) else []
    rules += selecting_rules(selected, "pod", spec)
    rules += (
        [keep(f"{META}pod_container_port_number", number)]
        if number and not port
        else container_port(port or target_port)
    )
    rules += [copy(f"{META}namespace", "namespace"), copy(f"{META}pod_container_name", "container")]
    rules.append(copy(f"{META}pod_name", "pod"))
    rules += [fill("pod", key) for key in spec.get("podTargetLabels", ())]
    rules.append(set_label("job", selected.scope.kube_object.key))
    return rules + _job_from_label("pod", spec) + _endpoint_label(port, target_port)


def node_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    own: Manifest = {key: job.pop(key) for key in ("jobLabel", "port", "targetLabels", "selector") if key in job}
    # Values are written into a regular expression as they are, unless the API server gets them.
    if selected.agent.fields.get("enableKubernetesAPISelectors"):
        with selected.scope.at("selector"):
            check_selector({}, own.get("selector", {}), selected.scope)
    if selected.scope.faults:
        return []
    job["kubernetes_sd_configs"] = [discovery_of(selected, "node", own, {})]
    rules = selecting_rules(selected, "node", own)
    with selected.scope.at("selector"):
        for rule in rules:
            text_or_list(REGEX)(rule["regex"], selected.scope)
    rules += [copy(f"{META}node_name", "node"), *(fill("node", key) for key in own.get("targetLabels", ()))]
    rules += [set_label("job", selected.scope.kube_object.key), *_job_from_label("node", own)]
    if "port" in own:
        rules.append(
            {**copy("__address__", "__address__"), "regex": "^(.*):(.*)", "replacement": "${1}:" + own["port"]}
        )
    return rules


def static_configs_of(source: Manifest) -> list[Manifest]:
    return [{key: source.pop(key) for key in ("targets", "labels") if key in source}]


def static_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    job["static_configs"] = static_configs_of(job)
    if "scrapeTimeout" in selected.agent.fields:
        job.setdefault("scrape_timeout", selected.agent.fields["scrapeTimeout"])
    return [set_label("job", selected.spec["jobName"])] if "jobName" in selected.spec else []


def given_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    for index, discovery in enumerate(job.get("kubernetes_sd_configs", ())):
        selected.agent.reach.check(discovery, selected.scope, "kubernetesSDConfigs", index)
    return []
