# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_assignment
short_description: Give a user a VM from a VM-Operator pool, or release it
version_added: 0.1.0
description:
  - Returns the VM that the user already has from the pool. Otherwise it assigns the least recently used one that is free, and starts it
    without waiting for the boot.
  - A VM is free if no console is connected, and it is unassigned or its retention has lapsed. If none is, RV(vm) is null, which is no failure.
  - Jobs may overlap or be killed. Two users never get one VM, one user never gets two, and the next run finishes what a killed one began.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.cluster.missing_crds
options:
  namespace:
    description: The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
    type: str
  pool:
    description: The VmPool's name.
    type: str
    required: true
  user:
    description: Who gets the VM. Case matters.
    type: str
    required: true
  roles:
    description: The user's roles, for O(require_grant).
    type: list
    elements: str
    default: []
  require_grant:
    description: Whether to fail if the pool's C(spec.permissions) grant nothing to O(user) or O(roles). A release is never refused.
    type: bool
    default: false
  state:
    description: V(absent) removes the user's assignment from the pool, and leaves the VM running.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Get a desktop
  steadystate.k8s.vmoperator_assignment:
    namespace: default
    pool: desks
    user: user-1
  register: desk

- name: Say which, or why there is none
  ansible.builtin.debug:
    msg: "{{ desk.vm or desk.msg }}"

- name: Hand it back
  steadystate.k8s.vmoperator_assignment:
    namespace: default
    pool: desks
    user: user-1
    state: absent
"""

RETURN = r"""
vm:
  description: The name of the user's VM, or null if there is none.
  returned: success
  type: str
reason:
  description: V(NoSuchPool) or V(NoFreeVm); V(NotGranted) with the failure of O(require_grant).
  returned: when no VM could be assigned
  type: str
msg:
  description: The same for people.
  returned: when no VM could be assigned
  type: str
counts:
  description: The pool's C(members), and how many are C(in_use), C(retained), C(terminating) and C(unreadable).
  returned: when RV(reason) is V(NoFreeVm)
  type: dict
released:
  description: The names of the VMs that were released.
  returned: when O(state=absent)
  type: list
  elements: str
summary:
  description: Whether the VM was updated, as for M(steadystate.k8s.converge).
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

from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._features.vmoperator.assignment import Assigner, Request
from ..module_utils._features.vmoperator.fleet import Fleet
from ..module_utils._task import Module, Task


def vmoperator_assignment(task: Task) -> dict[str, Any]:
    params = task.params
    namespace = namespace_or_own(params["namespace"], "namespace")
    for option in ("pool", "user"):
        if not params[option].strip():
            raise InputError(f"{option} is empty. Give a name.")
    request = Request(params["pool"], params["user"], list(filter(None, params["roles"])), params["require_grant"])

    assigner = Assigner(Fleet(task.cluster, namespace, task.report.warn, task.check_mode), request, task.report)
    return assigner.release() if params["state"] == "absent" else assigner.assign()


MODULE = Module("vmoperator_assignment", vmoperator_assignment)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
