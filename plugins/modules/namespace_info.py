# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: namespace_info
short_description: Warn about namespaces that do not exist
version_added: 0.2.0
description:
  - A step of the role P(steadystate.k8s.reconcile#role). The server answers a list in a mistyped namespace as in an empty one.
  - It makes one request for each namespace that it asks about. One that it may not read is taken to exist.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  namespaces:
    description: The namespaces that should exist.
    type: list
    elements: str
    default: []
  controllers:
    description: Controllers that the role has run. A namespace in which one of them read an object is not asked about.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Check the names of two namespaces
  steadystate.k8s.namespace_info:
    namespaces: [default, kube-system]
  register: checked
  failed_when: checked.missing | length > 0
"""

RETURN = r"""
missing:
  description: The namespaces that are known not to exist.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._cluster.namespaces import missing_namespace_warning
from ..module_utils._data import check_namespaces
from ..module_utils._task import Module, Task

OPTIONS = {
    "namespaces": {"type": "list", "elements": "str", "default": []},
    "controllers": {"type": "list", "elements": "str", "default": []},
}


def namespace_info(task: Task) -> dict[str, list[str]]:
    namespaces = check_namespaces(task.params["namespaces"])
    missing = task.cluster.missing_namespaces(namespaces) if namespaces else []
    for name in missing:
        task.report.warn(missing_namespace_warning(name))
    return {"missing": missing}


MODULE = Module(OPTIONS, namespace_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
