# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: reconcile_plan
short_description: Check the reconcile role's settings, and choose its controllers
version_added: 0.1.0
description:
  - The first step of the role P(steadystate.k8s.reconcile#role), whose variables its errors name. It makes no request.
  - It warns about the variables of a controller that is off, and about a controller whose namespaces are wider than O(namespaces).
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.offline
attributes:
  check_mode:
    description: In check mode no lease is planned, since none could be taken.
    support: full
  diff_mode:
    description: It changes nothing.
    support: N/A
options:
  switches:
    description: Whether each controller that has a switch is on.
    type: dict
    default: {}
  disabled_controllers:
    description: Controllers to leave out.
    type: list
    elements: str
    default: []
  namespaces:
    description: The namespaces to work in.
    type: list
    elements: str
    default: []
  qps:
    description: Most requests a second.
    type: float
  burst:
    description: Requests that may go at once.
    type: int
  leader_election:
    description: Whether to take the lease.
    type: bool
    default: false
  lease_namespace:
    description: The lease's namespace.
    type: str
  lease_duration:
    description: The lease's duration in seconds.
    type: int
    default: 300
  metrics_textfile:
    description: Where the run's metrics will go.
    type: path
"""

EXAMPLES = r"""
- name: See which controllers would run
  steadystate.k8s.reconcile_plan:
    disabled_controllers: [otel_collector]
  register: plan
"""

RETURN = r"""
controllers:
  description: The controllers to run, in order.
  returned: success
  type: list
  elements: str
namespaces:
  description: The namespaces that are named for any of RV(controllers).
  returned: success
  type: list
  elements: str
everywhere:
  description: Whether one of RV(controllers) has no list of namespaces.
  returned: success
  type: bool
notes:
  description: The warnings about settings, for a report.
  returned: success
  type: list
  elements: str
variables:
  description: The environment that gives every task the rate limit.
  returned: success
  type: dict
lease:
  description: The C(namespace), C(name), C(holder) and C(duration) of the lease to take; empty if there is none.
  returned: success
  type: dict
started:
  description: The time, in Unix seconds.
  returned: success
  type: float
"""

import math
import secrets
import socket
import time
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._data import check_namespaces
from ..module_utils._errors import InputError
from ..module_utils._manager.controllers import chosen
from ..module_utils._task import Module, Task
from ..module_utils._textfile import check_textfile

LEASE_NAME = "steadystate-reconcile"
OPTIONS = {
    "switches": {"type": "dict", "default": {}},
    "disabled_controllers": {"type": "list", "elements": "str", "default": []},
    "namespaces": {"type": "list", "elements": "str", "default": []},
    "qps": {"type": "float"},
    "burst": {"type": "int"},
    "leader_election": {"type": "bool", "default": False},
    "lease_namespace": {"type": "str"},
    "lease_duration": {"type": "int", "default": 300},
    "metrics_textfile": {"type": "path"},
}


def reconcile_plan(task: Task) -> dict[str, Any]:
    params = task.params
    namespaces = check_namespaces(params["namespaces"], "reconcile_namespaces")
    for name, least in (("qps", 0), ("burst", 1), ("lease_duration", 1)):
        if params[name] is not None and not least <= params[name] < math.inf:
            raise InputError(f"reconcile_{name}: {params[name]} is not allowed. Give a number of at least {least}.")
    if params["metrics_textfile"]:
        check_textfile(params["metrics_textfile"], "reconcile_metrics_textfile")
    switches = {name: boolean(value, strict=False) for name, value in params["switches"].items()}
    lease = _lease(params) if params["leader_election"] else {}
    return {
        "controllers": chosen(switches, params["disabled_controllers"]),
        "namespaces": namespaces,
        "variables": {f"STEADYSTATE_{name.upper()}": str(params[name]) for name in ("qps", "burst") if params[name]},
        "lease": {} if task.check_mode else lease,
        "started": time.time(),
    }


def _lease(params: dict[str, Any]) -> dict[str, Any]:
    return {
        "namespace": namespace_or_own(params["lease_namespace"], "reconcile_lease_namespace"),
        "name": LEASE_NAME,
        "holder": f"{socket.gethostname()}_{secrets.token_hex(8)}",
        "duration": params["lease_duration"],
    }


MODULE = Module(OPTIONS, reconcile_plan, read_only=True, offline=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
