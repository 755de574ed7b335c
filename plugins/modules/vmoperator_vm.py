# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_vm
short_description: Start, stop, reset or resize one of VM-Operator's VMs
version_added: 0.2.0
description:
  - Changes the VM, and then does for it what M(steadystate.k8s.vmoperator_runner) does, so give both the same settings.
  - It waits neither for the boot nor for the shutdown.
  - A VM that fails a guard can only be stopped.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.vmoperator.one_vm
  - steadystate.k8s.vmoperator
  - steadystate.k8s.vmoperator.password
options:
  state:
    description: What to do. Unset, the VM's state stays as it is.
    type: str
    choices:
      running: Start it. This needs the grant C(start).
      stopped: Have its guest power down. This needs the grant C(stop).
      reset: Reset the running guest, without a shutdown. This needs the grant C(reset), takes 5 seconds, and is always a change.
  cpus:
    description: The VM's C(currentCpus), up to its maximum. No grant covers it, so it cannot be combined with O(user) or O(roles).
    type: int
  ram:
    description: The VM's C(currentRam), as a quantity such as V(4Gi), up to its maximum. Like O(cpus), it is for administrators.
    type: str
"""

EXAMPLES = r"""
- name: Make a VM
  steadystate.k8s.converge:
    namespace: default
    definition:
      apiVersion: vmoperator.jdrupes.org/v1
      kind: VirtualMachine
      metadata: {name: build-1}
      spec:
        permissions: [{role: builders, may: [start, stop, accessConsole]}]
        vm: {maximumCpus: 4, maximumRam: 8Gi}

- name: Start it for a user
  steadystate.k8s.vmoperator_vm:
    namespace: default
    name: build-1
    state: running
    user: user-1
    roles: [builders]

- name: Give it more CPUs and RAM while it runs
  steadystate.k8s.vmoperator_vm:
    namespace: default
    name: build-1
    cpus: 4
    ram: 6Gi
"""

RETURN = r"""
state:
  description: The VM's C(spec.vm.state) afterwards. A VM whose runner has failed is V(Stopped).
  returned: success
  type: str
pod:
  description: The name of the VM's pod, or null if it has none or that one is shutting down.
  returned: success
  type: str
pending:
  description: The VM's fields that wait for its next start.
  returned: success
  type: list
  elements: str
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

from typing import Any

from ..module_utils._base.data import check_object_name
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._controller.context import Context
from ..module_utils._features.vmoperator.runner.access import Caller
from ..module_utils._features.vmoperator.runner.actions import Actor, Request
from ..module_utils._features.vmoperator.runner.settings import Settings
from ..module_utils._task import Module, Task


def vmoperator_vm(task: Task) -> dict[str, Any]:
    params = task.params
    namespace = namespace_or_own(params["namespace"], "namespace")
    name = check_object_name(params["name"], "name")
    caller = Caller.parse(params["user"], params["roles"], "user" in task.given_as_null)
    request = Request(namespace, name, caller, params["state"], params["cpus"], params["ram"])
    settings = Settings.parse(params)
    return Actor(Context(lambda: task.cluster, task.report, task.check_mode, [namespace]), settings, request).act()


MODULE = Module("vmoperator_vm", vmoperator_vm)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
