# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_vm_info
short_description: List VM-Operator's VMs by name, permission or assignment
version_added: 0.1.0
description:
  - Returns the VMs that pass every filter given, sorted by name. All names compare exactly.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.cluster.missing_crds
options:
  namespace:
    description: The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
    type: str
  name:
    description: Only the VM with this name.
    type: str
  user:
    description:
      - Only VMs whose own grants give this user, or one of O(roles), at least one permission.
      - A pool's grants do not count, nor does being the assignee.
    type: str
  roles:
    description: The roles to match grants against, with or without O(user).
    type: list
    elements: str
  pool:
    description: Only VMs that are assigned from this pool. Being a member is not enough.
    type: str
  assigned_to:
    description: Only VMs that are assigned to this user, even if the retention has lapsed.
    type: str
"""

EXAMPLES = r"""
- name: Find the VMs that a user was given
  steadystate.k8s.vmoperator_vm_info:
    namespace: default
    assigned_to: user-1
  register: given

- name: Find the VMs on which the role ops may do anything
  steadystate.k8s.vmoperator_vm_info:
    namespace: default
    roles: [ops]
"""

RETURN = r"""
vms:
  description: The VMs.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The VM's name.
      type: str
    pools:
      description: The pools that it is a member of.
      type: list
      elements: str
    state:
      description: The state wanted, V(Running) or V(Stopped).
      type: str
    running:
      description: Whether it reports that it runs.
      type: bool
    console_connected:
      description: Whether a console is open.
      type: bool
    assignment:
      description: C(pool), C(user) and C(lastUsed), or empty.
      type: dict
    permissions:
      description: What O(user) and O(roles) may do, with C(*) spelled out.
      returned: when O(user) or O(roles) is given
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

from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._features.vmoperator.fleet import Fleet
from ..module_utils._features.vmoperator.rules import Query
from ..module_utils._task import Module, Task


def vmoperator_vm_info(task: Task) -> dict[str, Any]:
    params = task.params
    namespace = namespace_or_own(params["namespace"], "namespace")
    query = Query(params["name"], params["user"], params["roles"] or [], params["pool"], params["assigned_to"])
    vms = Fleet(task.cluster, namespace, task.report.warn).vms()
    task.warn_about_missing_namespaces([namespace])
    return {"vms": query.rows(vms)}


MODULE = Module("vmoperator_vm_info", vmoperator_vm_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
