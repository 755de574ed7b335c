# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_console
short_description: Write the file that opens the console of one of VM-Operator's VMs
version_added: 0.2.0
description:
  - Gives the running VM a new, short-lived password, waits until its runner has taken it, and writes a C(.vv) file for C(remote-viewer).
  - A password that never expires, or that outlasts a new one, is used as it is.
  - The password is in that file, and in no result, diff or log.
  - The grant C(accessConsole) opens a console that is no other user's, and C(takeConsole) opens any.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.vmoperator.one_vm
  - steadystate.k8s.vmoperator.password
options:
  dest:
    description: The file to write, with the mode 0600. Its folder must exist.
    type: path
    required: true
  ip_family:
    description: Which of the pod's addresses to prefer, if the VM has no C(spice.server).
    type: str
    choices: [IPv4, IPv6]
    default: IPv4
  delete_this_file:
    description: Whether the viewer deletes the file once it has read it.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Make a VM
  steadystate.k8s.converge:
    namespace: default
    definition:
      apiVersion: vmoperator.jdrupes.org/v1
      kind: VirtualMachine
      metadata: {name: build-2}
      spec:
        permissions: [{role: builders, may: [start, stop, accessConsole]}]
        vm: {maximumCpus: 4, maximumRam: 8Gi}

- name: Write its console's file, if it is running
  steadystate.k8s.vmoperator_console:
    namespace: default
    name: build-2
    user: user-1
    roles: [builders]
    dest: build-2.vv
  register: console
  failed_when: console is failed and console.reason != 'NotRunning'
"""

RETURN = r"""
dest:
  description: The file's absolute path.
  returned: success
  type: str
host:
  description: The address that the file names.
  returned: success
  type: str
port:
  description: The SPICE port.
  returned: success
  type: int
expires:
  description: The Unix time at which the new password expires, or null if none was made.
  returned: success
  type: int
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
from ..module_utils._base.textfile import check_textfile
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._controller.context import Context
from ..module_utils._features.vmoperator.runner.access import Caller
from ..module_utils._features.vmoperator.runner.console import Console, ConsoleRequest
from ..module_utils._features.vmoperator.runner.settings import check_password_validity
from ..module_utils._task import Module, Task


def vmoperator_console(task: Task) -> dict[str, Any]:
    params = task.params
    request = ConsoleRequest(
        namespace=namespace_or_own(params["namespace"], "namespace"),
        name=check_object_name(params["name"], "name"),
        caller=Caller.parse(params["user"], params["roles"], "user" in task.given_as_null),
        dest=params["dest"],
        password_validity=check_password_validity(params["password_validity"]),
        ip_family=params["ip_family"],
        delete_this_file=params["delete_this_file"],
    )
    check_textfile(request.dest, "dest")
    return Console(Context(lambda: task.cluster, task.report, task.check_mode, [request.namespace]), request).open()


MODULE = Module("vmoperator_console", vmoperator_console)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
