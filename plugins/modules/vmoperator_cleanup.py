# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_cleanup
short_description: Do the housekeeping of VM-Operator's VMs
version_added: 0.1.0
description:
  - Removes each assignment whose pool no longer exists, even with an open console. The VM keeps running.
  - Removes C(status.runnerVersion) from each VM that has no pod.
  - Moves an assignment's C(lastUsed) up to the time when its user last opened or closed the console.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.cluster.missing_crds
options:
  namespace:
    description: The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
    type: str
  namespaces:
    description: Several namespaces, each cleaned on its own, if O(namespace) is unset. Empty never means everywhere.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Tidy up the VMs of one namespace
  steadystate.k8s.vmoperator_cleanup:
    namespace: default
"""

RETURN = r"""
summary:
  description: How many VMs met each outcome, as for M(steadystate.k8s.converge).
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

from ..module_utils._cluster.discovery import NAMESPACES
from ..module_utils._cluster.errors import ApiError
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._data import check_namespaces
from ..module_utils._features.vmoperator.cleanup import clean_up
from ..module_utils._features.vmoperator.fleet import Fleet
from ..module_utils._task import MISSING_CRDS_OPTION, Module, Task

OPTIONS = {
    "namespace": {"type": "str"},
    "namespaces": {"type": "list", "elements": "str", "default": []},
    **MISSING_CRDS_OPTION,
}


def vmoperator_cleanup(task: Task) -> None:
    namespaces = check_namespaces(task.params["namespaces"])
    if task.params["namespace"] or not namespaces:
        namespaces = [namespace_or_own(task.params["namespace"], "namespace")]

    for namespace in namespaces:
        try:
            clean_up(Fleet(task.cluster, namespace, task.check_mode), task.report)
        except ApiError as error:
            task.report.failed(NAMESPACES.blank(None, namespace), error)
    task.warn_about_missing_namespaces(namespaces)


MODULE = Module(OPTIONS, vmoperator_cleanup)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
