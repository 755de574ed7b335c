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
    default: ""
  state:
    description: V(absent) removes what this O(mode) made. In workloads it also restores the values that were overwritten.
    type: str
    choices: [present, absent]
    default: present
  scrape:
    description:
      - Also keep the object C(steadystate-pod-metrics), which has a VMAgent or a Prometheus scrape the model pods of O(namespaces).
      - O(state=absent) deletes it only if this option is given.
    type: dict
    suboptions:
      kind:
        description: The kind that your agent reads.
        type: str
        choices: [VMPodScrape, PodMonitor]
        default: VMPodScrape
      namespace:
        description: Where to keep the object. Your agent must select scrape objects there.
        type: str
        required: true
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

from ..module_utils._features.pod_metrics.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("pod_metrics", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
