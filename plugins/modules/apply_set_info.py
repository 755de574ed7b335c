# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: apply_set_info
short_description: List the sets that converge has installed, and say whether they are ready
version_added: 0.2.0
description:
  - Readiness follows the rules of M(steadystate.k8s.converge) with C(wait). Nothing is waited for, and nothing is written.
  - It needs C(get) and C(list) on ConfigMaps, and C(list) on the kinds of the members.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  namespace:
    description: The namespace that the sets were given. Without it, the whole cluster is searched.
    type: str
  name:
    description: The name of one set. Without it, all are returned.
    type: str
"""

EXAMPLES = r"""
- name: Ask what is installed
  steadystate.k8s.apply_set_info:
    namespace: default
  register: installed
"""

RETURN = r"""
sets:
  description: The sets, by namespace and name.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The set's name.
      type: str
    namespace:
      description: The namespace of the set's parent.
      type: str
    ready:
      description: Whether all members could be created and listed, and are ready.
      type: bool
    members:
      description: Each has C(api_version), C(kind), C(namespace), C(name) and C(ready), and C(msg) if it is not ready.
      type: list
      elements: dict
    releases:
      description: The set's Helm releases. Each has C(name), C(revision), C(chart) and C(version).
      type: list
      elements: dict
      version_added: 0.3.0
    msg:
      description: Why the members could not be listed, or which objects the last run could not create.
      returned: if there is such a reason
      type: str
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

from ..module_utils._base.data import check_namespace
from ..module_utils._features.converge.sets.inventory import describe_sets
from ..module_utils._features.converge.sets.parent import check_name
from ..module_utils._task import Module, Task


def apply_set_info(task: Task) -> dict[str, Any]:
    namespace = check_namespace(task.params["namespace"], "namespace") if task.params["namespace"] else None
    name = check_name(task.params["name"], "name") if task.params["name"] else None
    return {"sets": describe_sets(task.cluster, namespace, name, task.report)}


MODULE = Module("apply_set_info", apply_set_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
