# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: operator_status
short_description: Set fields in a custom resource's status
version_added: 0.1.0
description:
  - Sets top-level fields of C(status), each as a whole, and leaves the others, such as the conditions that the Operator SDK writes.
  - It writes nothing if they already hold.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  api_version:
    description: The resource's API version.
    type: str
    required: true
  kind:
    description: The resource's kind.
    type: str
    required: true
  namespace:
    description: The resource's namespace, if it has one.
    type: str
  name:
    description: The resource's name.
    type: str
    required: true
  status:
    description: The fields to set.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Make an object to report on
  steadystate.k8s.converge:
    namespace: default
    definition: {apiVersion: example.test/v1, kind: Widget, metadata: {name: dial}}

- name: Report on it
  steadystate.k8s.operator_status:
    api_version: example.test/v1
    kind: Widget
    namespace: default
    name: dial
    status:
      phase: Done
"""

RETURN = r"""
summary:
  description: Whether the resource was updated or unchanged, as for M(steadystate.k8s.converge).
  returned: always
  type: dict
changes:
  description: The change, if there was one, as for M(steadystate.k8s.converge).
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

from ..module_utils._manager.status import set_status
from ..module_utils._task import Module, Task


def operator_status(task: Task) -> None:
    params = task.params
    resource = task.cluster.resource(params["api_version"], params["kind"])
    set_status(
        task.cluster, resource, (params["namespace"], params["name"]), params["status"], task.report, task.check_mode
    )


MODULE = Module("operator_status", operator_status)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
