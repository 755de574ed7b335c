# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_runner
short_description: Run VM-Operator's VMs without its manager
version_added: 0.2.0
description:
  - Keeps each VM's ConfigMap, display Secret, PersistentVolumeClaims, pod and Service.
  - No change of a VM or of a setting restarts it. What waits for its next start is in RV(pending), and is no change.
  - It never deletes or replaces a claim or a display Secret.
  - A change that would leave a disk's claim unused, or put a blank claim in place of a lost one, is refused until it is confirmed.
  - The pod is privileged. A VM that fails a guard is refused, and nothing is written for it, but it can still be stopped.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.cluster.missing_crds
  - steadystate.k8s.vmoperator
  - steadystate.k8s.vmoperator.password
options:
  namespace:
    description: The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
    type: str
  namespaces:
    description: Several namespaces, each run on its own, if O(namespace) is unset. Empty never means everywhere.
    type: list
    elements: str
    default: []
  names:
    description: Only the VMs with these names. Empty means all.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Run the VMs of one namespace, each with a Service
  steadystate.k8s.vmoperator_runner:
    namespace: default
    load_balancer_service: true
    allowed_bridges: [br0, br-lab]
  register: runners

- name: Name the VMs that wait for their next start
  ansible.builtin.debug:
    msg: "{{ runners.pending | map(attribute='name') }}"
"""

RETURN = r"""
pending:
  description: The C(namespace) and C(name) of each running VM whose pod lacks something, and the C(fields) that wait for its next start.
  returned: unless the task failed as a whole
  type: list
  elements: dict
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

from ..module_utils._features.vmoperator.runner.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("vmoperator_runner", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
