# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: lease
short_description: Take, renew or release an advisory lock
version_added: 0.1.0
description:
  - Takes a Lease that is free or has expired, renews one that O(holder) has, and otherwise leaves it. That is no failure; see RV(acquired).
  - Expiry is judged by the clock of the machine that runs the task, so holders' clocks must agree to well within O(duration).
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  namespace:
    description: The Lease's namespace. Unset, it is the service account's, and outside a pod an error.
    type: str
  name:
    description: The Lease's name.
    type: str
    required: true
  holder:
    description: Who takes it. No two runs may share a name.
    type: str
    required: true
  duration:
    description: Seconds after the last renewal at which others may take it over.
    type: int
    default: 300
  state:
    description: V(absent) releases the lease if O(holder) has it. The object itself stays.
    type: str
    choices: [present, absent]
    default: present
  renew_only:
    description: Whether to renew, but never take. A holder learns this way that someone else had the lease meanwhile.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Take the lease
  steadystate.k8s.lease:
    namespace: default
    name: nightly-job
    holder: "{{ lookup('ansible.builtin.pipe', 'hostname') }}"
  register: nightly

- name: Stop if another run has it
  ansible.builtin.meta: end_play
  when: not nightly.acquired
"""

RETURN = r"""
acquired:
  description: Whether O(holder) now has the lease.
  returned: success
  type: bool
holder:
  description: Who now has it; empty if no one does.
  returned: success
  type: str
summary:
  description: Whether the Lease was created, updated or unchanged, as for M(steadystate.k8s.converge).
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

from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._cluster.lease import Lease
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._task import Module, Task


def lease(task: Task) -> dict[str, Any]:
    params = task.params
    namespace = namespace_or_own(params["namespace"], "namespace")
    if not params["holder"]:
        raise InputError("holder is empty. Give a name that no other run has.")
    if params["duration"] < 1:
        raise InputError(f"duration: {params['duration']} is not allowed. Give 1 or more seconds.")

    lock = Lease(task.cluster, namespace, params["name"], params["holder"], params["duration"], task.check_mode)
    outcome = lock.release() if params["state"] == "absent" else lock.acquire(params["renew_only"])
    if outcome.after:
        task.report.changed("updated" if outcome.before else "created", outcome.before, outcome.after)
    else:
        task.report.unchanged()
    return {"acquired": outcome.holder == params["holder"], "holder": outcome.holder}


MODULE = Module("lease", lease)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
