# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: object_info
short_description: Read any objects, and wait for them
version_added: 0.3.0
description:
  - Takes the options of C(kubernetes.core.k8s_info). Lists are read page by page, and a wait is a watch.
  - Check mode reads, and waits, as a real run does.
  - A result that holds a Secret has its values, and is never displayed or logged, as if the task had C(no_log).
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  kind:
    description: The kind, by any name that kubectl takes, such as V(Deployment), V(deploy) or V(deployments.apps).
    type: str
    required: true
  api_version:
    description: The API version. Without it, the first group that has the kind is taken.
    type: str
    aliases: [api, version]
  name:
    description: The name of one object. Without O(namespace), it is looked for in the context's namespace.
    type: str
  namespace:
    description: Where to look. Without it, a list is of all namespaces.
    type: str
  label_selectors:
    description: Label selectors, all of which must match.
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors, all of which must match.
    type: list
    elements: str
    default: []
  hidden_fields:
    description: Fields to leave out, such as V(metadata.managedFields) or V(metadata.annotations[example.com/key]).
    type: list
    elements: str
  wait:
    description:
      - Whether to wait until there is an object, and all that are found are ready by the rules of M(steadystate.k8s.converge).
      - The objects may be still to come, and so may their kind.
    type: bool
    default: false
  wait_for:
    description: What makes an object ready, in place of the built-in rule. The task then waits even without O(wait).
    type: dict
    suboptions:
      condition:
        description: The type of a condition in C(status.conditions).
        type: str
      status:
        description: The status that the condition must have, V(True) if it is left out.
        type: raw
      path:
        description: A field, such as V(status.phase).
        type: str
      value:
        description: The value that the field must have.
        type: raw
  wait_condition:
    description: With O(wait), a condition that makes an object ready, in place of the built-in rule.
    type: dict
    suboptions:
      type:
        description: The condition's type.
        type: str
      status:
        description: Its status, which is V(True), V(False) or V(Unknown).
        type: raw
        default: true
      reason:
        description: Its reason, if that matters.
        type: str
  wait_timeout:
    description: Seconds to wait. After them the task fails, also if it has found no object.
    type: int
    default: 120
  wait_sleep:
    description: The most seconds between two readings, if the objects may not be watched or their kind is not served yet.
    type: int
    default: 5
"""

EXAMPLES = r"""
- name: Read the Services of one namespace
  steadystate.k8s.object_info:
    kind: svc
    namespace: default
  register: services

- name: Wait until a namespace is active
  steadystate.k8s.object_info:
    kind: Namespace
    name: default
    wait_for: {path: status.phase, value: Active}
"""

RETURN = r"""
resources:
  description: The objects, whole. It is a list even for one name, and is empty if there is none.
  returned: success
  type: list
  elements: dict
api_found:
  description: Whether the server has the kind. If not, C(msg) says so, and the task does not fail unless it waits.
  returned: success
  type: bool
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

from ..module_utils._features.object_info.reading import read_objects
from ..module_utils._task import Module, Task


def object_info(task: Task) -> dict[str, Any]:
    return read_objects(task.params, lambda: task.cluster, task.report)


MODULE = Module("object_info", object_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
