# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_info
short_description: Check the connection, and return the server's version
version_added: 0.1.0
description:
  - Makes one request, which needs no permission.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
"""

EXAMPLES = r"""
- name: Ask for the version
  steadystate.k8s.cluster_info:
  register: cluster
"""

RETURN = r"""
server_version:
  description: The API server's version, as it spells it.
  returned: success
  type: str
  sample: v1.34.3
api:
  description: Requests made.
  returned: always
  type: dict
seconds:
  description: How long the work took.
  returned: always
  type: float
"""

from ..module_utils._task import Module, Task


def cluster_info(task: Task) -> dict[str, str]:
    return {"server_version": task.cluster.version()}


MODULE = Module("cluster_info", cluster_info, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
