# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vmoperator_cleanup
short_description: Do the housekeeping of VM-Operator's VMs
version_added: 0.1.0
description:
  - Removes each assignment whose pool has been gone for O(missing_pool_grace) seconds, even with an open console. The VM keeps running.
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
  missing_pool_grace:
    description: Seconds for which an assignment outlasts its pool, from the first run that misses the pool. With V(0), that run removes it.
    type: int
    default: 3600
    version_added: 0.3.0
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

from ..module_utils._features.vmoperator.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("vmoperator_cleanup", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
