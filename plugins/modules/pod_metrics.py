# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: pod_metrics
short_description: Inject KServe's metric settings into pods
version_added: 0.1.0
description:
  - Gives pods the annotations, variables and port that KServe's webhook would, so that Prometheus can scrape one port
    for both the model server and Knative's C(queue-proxy).
  - A cluster has one policy and one webhook configuration, both named C(steadystate-pod-metrics), so give all
    namespaces to one task. Pods that exist already are not changed by either.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.kserve
options:
  mode:
    description: Who makes the edit.
    type: str
    choices:
      policy: The API server, by a C(MutatingAdmissionPolicy). The task returns once a dry-run pod shows that it acts.
      workloads: This task, in the templates of Deployments, StatefulSets, DaemonSets and CronJobs. That rolls their pods.
      webhook: The collection's daemon, which reads KServe's ConfigMap itself. The task only registers it.
    default: policy
  namespaces:
    description: Where to inject. Empty means everywhere, which O(mode=workloads) refuses.
    type: list
    elements: str
    default: []
  label_selector:
    description:
      - As for C(kubectl -l), or a mapping of labels, or one with C(matchLabels) and C(matchExpressions).
      - With O(mode=workloads) it is required, and selects workloads by their own labels. Otherwise it selects among the
        pods that have the label C(serving.kserve.io/inferenceservice).
    type: raw
  state:
    description: V(absent) removes what this O(mode) made. In workloads it also restores the values that were overwritten.
    type: str
    choices: [present, absent]
    default: present
  probe_namespace:
    description: Where the policy's dry-run pods are made. Unset, the first namespace that takes them is used.
    type: str
  wait_timeout:
    description: Seconds to wait for each change of the policy to take effect.
    type: float
    default: 30
  webhook:
    description: How the API server reaches the daemon, for O(mode=webhook).
    type: dict
    default: {}
    suboptions:
      url:
        description: An C(https) address, in place of O(webhook.service). Without a path, C(/mutate-pods) is added.
        type: str
      service:
        description: The daemon's Service.
        type: dict
        suboptions:
          namespace:
            description: Its namespace; C(steadystate-system) if unset.
            type: str
          name:
            description: Its name; C(steadystate-daemon) if unset.
            type: str
          port:
            description: Its port; 443 if unset.
            type: int
      ca_bundle:
        description: PEM text of the authority behind the daemon's certificate. Unset, one that is injected is left alone.
        type: str
      annotations:
        description: Annotations of the configuration, such as C(cert-manager.io/inject-ca-from).
        type: dict
      failure_policy:
        description: Whether pods are refused, or start without injection, while the daemon does not answer.
        type: str
        choices: [Fail, Ignore]
        default: Fail
"""

EXAMPLES = r"""
- name: Have the API server inject each new model pod in one namespace
  steadystate.k8s.pod_metrics:
    namespaces: [default]
    kserve_config:
      enableMetricAggregation: "true"
      enablePrometheusScraping: "true"

- name: Remove the policy
  steadystate.k8s.pod_metrics:
    state: absent

- name: Patch the templates of chosen workloads instead
  steadystate.k8s.pod_metrics:
    mode: workloads
    namespaces: [default]
    label_selector: app.kubernetes.io/component=model
"""

RETURN = r"""
summary:
  description: How many objects met each outcome, as for M(steadystate.k8s.converge).
  returned: always
  type: dict
changes:
  description: One row for each object that was not unchanged, as for M(steadystate.k8s.converge).
  returned: always
  type: list
  elements: dict
api:
  description: Requests made.
  returned: always
  type: dict
seconds:
  description: How long the work took.
  returned: always
  type: float
"""

from contextlib import suppress

from ..module_utils._converge.load.manifests import normalise
from ..module_utils._converge.load.sources import Document
from ..module_utils._data import check_namespace, check_namespaces
from ..module_utils._errors import InputError
from ..module_utils._features.kserve.config import AGGREGATOR_KEY, Section
from ..module_utils._features.kserve.reading import KSERVE_OPTIONS, ConfigForbidden, KServe, config_map_named
from ..module_utils._features.pod_metrics.admission import converge_webhook, warn_about_pods
from ..module_utils._features.pod_metrics.manifests import webhook_configuration
from ..module_utils._features.pod_metrics.pitfalls import config_pitfalls
from ..module_utils._features.pod_metrics.policy import Policy
from ..module_utils._features.pod_metrics.rules import MetricsConfig
from ..module_utils._features.pod_metrics.selection import Selection, parse_selector, selector_text
from ..module_utils._features.pod_metrics.workloads import Workloads
from ..module_utils._task import Module, Task

OPTIONS = {
    "mode": {"type": "str", "choices": ["policy", "workloads", "webhook"], "default": "policy"},
    "namespaces": {"type": "list", "elements": "str", "default": []},
    "label_selector": {"type": "raw"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "probe_namespace": {"type": "str"},
    "wait_timeout": {"type": "float", "default": 30},
    "webhook": {
        "type": "dict",
        "default": {},
        "options": {
            "url": {"type": "str"},
            "service": {
                "type": "dict",
                "options": {"namespace": {"type": "str"}, "name": {"type": "str"}, "port": {"type": "int"}},
            },
            "ca_bundle": {"type": "str"},
            "annotations": {"type": "dict"},
            "failure_policy": {"type": "str", "choices": ["Fail", "Ignore"], "default": "Fail"},
        },
    },
    **KSERVE_OPTIONS,
}


def pod_metrics(task: Task) -> None:
    params = task.params
    selection = Selection(check_namespaces(params["namespaces"]), parse_selector(params["label_selector"]))
    config_map_named(params["kserve_config_map"])
    given = None if params["kserve_config"] is None else MetricsConfig.parse(Section.parse(params["kserve_config"]))
    {"policy": _policy, "workloads": _workloads, "webhook": _webhook}[params["mode"]](task, selection, given)
    if params["state"] == "present":
        task.warn_about_missing_namespaces(selection.namespaces)


def _policy(task: Task, chosen: Selection, given: MetricsConfig | None) -> None:
    params, selection = task.params, chosen.of_kserve()
    if params["probe_namespace"]:
        check_namespace(params["probe_namespace"], "probe_namespace")
    if not 0 < params["wait_timeout"] <= 3600:
        raise InputError("wait_timeout must be more than 0 and at most 3600 seconds.")
    policy = Policy(task.cluster, task.report, task.check_mode, params["probe_namespace"], params["wait_timeout"])
    if params["state"] == "absent":
        policy.remove()
        return
    config = _config(task, given)
    policy.converge(config, selection)
    warn_about_pods(task.cluster, selection, config, task.report)


def _workloads(task: Task, chosen: Selection, given: MetricsConfig | None) -> None:
    if not chosen.namespaces or not chosen.requirements:
        raise InputError("mode=workloads needs both namespaces and label_selector, since a patch rolls pods.")
    config = _config(task, given) if task.params["state"] == "present" else None
    selector = selector_text(chosen.requirements)
    Workloads(task.cluster, selector, config, task.report, task.check_mode).converge(chosen.namespaces)


def _webhook(task: Task, chosen: Selection, given: MetricsConfig | None) -> None:
    selection, is_present = chosen.of_kserve(), task.params["state"] == "present"
    manifest = normalise(Document(webhook_configuration(task.params["webhook"], selection), "webhook"))
    if is_present and given:
        task.report.warn("kserve_config has no effect with mode=webhook: the daemon reads KServe's ConfigMap.")
    converge_webhook(task.cluster, manifest, is_present, task.report, task.check_mode)
    if is_present:
        with suppress(ConfigForbidden, InputError):  # here the settings serve warnings alone
            warn_about_pods(task.cluster, selection, _config(task, None), task.report)


def _config(task: Task, given: MetricsConfig | None) -> MetricsConfig:
    kserve = KServe(task.cluster, [], config_map_named(task.params["kserve_config_map"]), task.report.warn)
    config = given or MetricsConfig.parse(kserve.section(AGGREGATOR_KEY))
    for pitfall in config_pitfalls(config):
        task.report.warn(pitfall)
    return config


MODULE = Module(OPTIONS, pod_metrics)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
