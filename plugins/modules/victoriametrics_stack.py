# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: victoriametrics_stack
short_description: Run the VictoriaMetrics programs that the cluster's objects describe
version_added: 0.2.0
description:
  - Turns each VMSingle, VMCluster, VMAgent, VMAlert, VMAlertmanager, VMAuth, VLSingle, VLCluster, VLAgent, VLogs, VTSingle
    and VTCluster into workloads, with their configuration, Services and roles, in place of the VictoriaMetrics operator.
    These objects are called parents.
  - A claim grows in place, and is never replaced or deleted. A change that would start a database on an empty disk fails its parent.
  - A cluster rolls out one component at a time, and a StatefulSet one pod at a time.
  - A bad parent, or a bad object that one selects, stops no other. The task fails at its end, and names each.
  - Whoever may write a parent can run any pod in its namespace.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.victoriametrics_stack
  - steadystate.k8s.victoriametrics_stack.generation
  - steadystate.k8s.victoriametrics_stack.workloads
options:
  kinds:
    description:
      - The kinds of parent to work on. Empty means all.
      - If it is empty and the run lacks the rights for VLCluster, VLAgent, VLogs, VTSingle or VTCluster, that is only a warning.
    type: list
    elements: str
    choices: [VMSingle, VMCluster, VMAgent, VMAlert, VMAlertmanager, VMAuth, VLSingle, VLCluster, VLAgent, VLogs, VTSingle, VTCluster]
    default: []
  adopt:
    description: Whether to take over the parents that have the operator's finalizer, which are otherwise skipped. Stop the operator first.
    type: bool
    default: false
  wait_timeout:
    description:
      - How many seconds the whole run may wait for workloads and claims. With V(0) it does what is due, and waits for nothing.
      - A parent that is not ready by then stays C(expanding), with a warning, and the next run goes on.
    type: float
    default: 120
  missing_crds:
    description: With V(skip), the task is skipped on a cluster that serves none of O(kinds).
    type: str
    choices: [fail, skip]
    default: fail
"""

EXAMPLES = r"""
- name: Run every parent, and let those in one namespace scrape the whole cluster
  steadystate.k8s.victoriametrics_stack:
    trusted_namespaces: [monitoring]
    wait_timeout: 0

- name: See which pods would restart if we took over from the operator
  steadystate.k8s.victoriametrics_stack:
    trusted_namespaces: ["*"]
    adopt: true
  check_mode: true
  register: preview
"""

RETURN = r"""
parents:
  description: A row for each parent that was worked on, with the C(updateStatus) and the C(reason) of its status.
  returned: when the parents were read
  type: list
  elements: dict
  sample:
    - {kind: VMAgent, namespace: monitoring, name: main, status: operational, reason: ""}
problems:
  description: A row for each fault in the fields of a parent or of an object that one selects.
  returned: when the parents were read
  type: list
  elements: dict
  sample:
    - {kind: VMAgent, namespace: shop, name: main, field: spec.remoteWrite, msg: "spec.remoteWrite must not be empty."}
restarts:
  description: The workloads whose pod template changed, or in check mode would.
  returned: when the parents were read
  type: list
  elements: str
  sample: [StatefulSet monitoring/vmstorage-main]
summary:
  description: How many objects met each outcome, as for M(steadystate.k8s.converge).
  returned: always
  type: dict
changes:
  description: One row for each object that was not unchanged, as for M(steadystate.k8s.converge). A new status counts, and so does a replaced pod.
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

from ..module_utils._features.victoriametrics_stack.controller.run import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("victoriametrics_stack", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
