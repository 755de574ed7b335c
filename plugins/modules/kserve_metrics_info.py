# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: kserve_metrics_info
short_description: Find out why a KServe model's metrics do not arrive
version_added: 0.1.0
description:
  - Follows the path of each InferenceService component's metrics, to KEDA and to Prometheus, and returns every fault
    on it. Where a component has no pods, it is judged from the InferenceService.
  - It does the same for each entry of C(workloads) that M(steadystate.k8s.otel_collector) keeps. It passes over LLMInferenceServices.
  - It writes nothing. Findings do not fail the task. The playbook C(steadystate.k8s.doctor) prints them.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  namespaces:
    description: Where to examine InferenceServices and workloads. Empty means everywhere.
    type: list
    elements: str
    default: []
  kserve_config_map:
    description: Where KServe keeps its settings. If there is no such ConfigMap, KServe's shipped values are assumed.
    type: dict
    default: {}
    suboptions:
      namespace:
        description: The ConfigMap's namespace.
        type: str
        default: kserve
      name:
        description: The ConfigMap's name.
        type: str
        default: inferenceservice-config
"""

EXAMPLES = r"""
- name: Examine one namespace
  steadystate.k8s.kserve_metrics_info:
    namespaces: [default]
  register: examined

- name: Stop on any error
  ansible.builtin.assert:
    that: examined.findings | selectattr('severity', 'eq', 'error') | length == 0
    fail_msg: "{{ examined.report }}"
"""

RETURN = r"""
findings:
  description: Every fault, by object, and for a component in the order of its metrics' path.
  returned: success
  type: list
  elements: dict
  contains:
    code:
      description: A stable word for the kind of fault.
      type: str
      sample: inject-missing
    severity:
      description: V(error) if metrics cannot arrive or cannot scale anything, V(warning) if they may not, or V(info).
      type: str
    object:
      description: The object at fault.
      type: str
      sample: InferenceService models/chat
    kind:
      description: Its kind.
      type: str
    namespace:
      description: Its namespace.
      type: str
    name:
      description: Its name.
      type: str
    component:
      description: V(predictor), V(transformer) or V(explainer); null for a finding that is about no service.
      type: str
    pods:
      description: The pods that show the fault, if it was seen on pods.
      type: list
      elements: str
    cause:
      description: What is wrong.
      type: str
    fix:
      description: What to do.
      type: str
services:
  description: How many InferenceServices were examined.
  returned: success
  type: int
workloads:
  description: How many collectors of the option C(workloads) of M(steadystate.k8s.otel_collector) were examined.
  returned: success
  type: int
report:
  description: The findings as lines of text for people.
  returned: success
  type: list
  elements: str
api:
  description: Requests made.
  returned: always
  type: dict
seconds:
  description: How long the work took.
  returned: always
  type: float
"""

from typing import Any

from ..module_utils._base.data import check_namespaces
from ..module_utils._features.doctor.examination import Examination
from ..module_utils._features.doctor.findings import report_lines
from ..module_utils._features.kserve.reading import config_map_named
from ..module_utils._task import Module, Task


def kserve_metrics_info(task: Task) -> dict[str, Any]:
    namespaces = check_namespaces(task.params["namespaces"])
    config_map = config_map_named(task.params["kserve_config_map"])
    examination = Examination(task.cluster, namespaces, config_map, task.report.warn)
    findings, services, workloads = examination.findings(), len(examination.services), len(examination.workloads)
    report = report_lines(findings, services, workloads)
    return {"findings": findings, "services": services, "workloads": workloads, "report": report}


MODULE = Module("kserve_metrics_info", kserve_metrics_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
