# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: reconcile_plan
short_description: Check the reconcile role's settings, and choose its controllers
version_added: 0.1.0
description:
  - The first step of the role P(steadystate.k8s.reconcile#role), whose variables its errors name.
  - Without O(start) it only checks its own options and chooses the controllers, and makes no request.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  start:
    description:
      - Whether to go on and start the run. It then checks the variables of every chosen controller, reads the server's version,
        and takes the lease. In check mode it takes none.
      - It also warns about the variables of a controller that is off, and about namespaces that are wider than O(namespaces).
    type: bool
    default: false
    version_added: 0.2.0
  switches:
    description: Whether each controller is on. With O(start), the variables C(<controller>_enabled) count if this is left out.
    type: dict
    default: {}
  namespaces:
    description: The namespaces to work in, for which Roles are enough. Empty means everywhere.
    type: list
    elements: str
    default: []
  disabled_controllers:
    description: Controllers to leave out, whatever their switches say.
    type: list
    elements: str
    default: []
  leader_election:
    description: Whether to take the Lease C(steadystate-reconcile) first, and to skip the run if another run has it.
    type: bool
    default: false
  lease_namespace:
    description: The Lease's namespace. Empty means the ServiceAccount's.
    type: str
  lease_duration:
    description: Seconds after which a dead run's lease is taken over. Keep it above the time of the slowest controller.
    type: int
    default: 300
  qps:
    description: Most requests a second, over the whole run. Unset, there is no limit.
    type: float
  burst:
    description: Requests that may go at once under O(qps). Unset, it equals that.
    type: int
  metrics_textfile:
    description: A file for node-exporter's textfile collector, to get the run's metrics.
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
  description: O(namespaces), or with O(start) the namespaces that are named for any of RV(controllers).
  returned: success
  type: list
  elements: str
everywhere:
  description: Whether one of RV(controllers) has no list of namespaces.
  returned: with O(start)
  type: bool
notes:
  description: The warnings about settings, for a report.
  returned: with O(start)
  type: list
  elements: str
connection:
  description: A value that is equal for the hosts of one run whose C(reconcile_kubeconfig) and C(reconcile_context) are equal.
  returned: with O(start), in a fleet
  type: str
variables:
  description: The environment that gives every task the rate limit.
  returned: success
  type: dict
lease:
  description: The C(namespace), C(name), C(holder) and C(duration) of the lease to take, or with O(start) of the one taken. It is empty if there is none.
  returned: success
  type: dict
run:
  description: An id, by which the controllers' results are known to be of this run.
  returned: success
  type: str
server_version:
  description: The API server's version.
  returned: with O(start)
  type: str
standby_for:
  description: Who holds the lease, if another run does. Otherwise it is empty.
  returned: with O(start)
  type: str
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

from ..module_utils._base.data import check_namespaces
from ..module_utils._base.errors import InputError
from ..module_utils._base.textfile import check_textfile
from ..module_utils._cluster.lease import Lease
from ..module_utils._cluster.settings import namespace_or_own
from ..module_utils._manager.registry import chosen
from ..module_utils._task import Module, Task

LEASE_NAME = "steadystate-reconcile"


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
    plan = {
        "controllers": chosen(switches, params["disabled_controllers"]),
        "namespaces": namespaces,
        "variables": {f"STEADYSTATE_{name.upper()}": str(params[name]) for name in ("qps", "burst") if params[name]},
        "lease": {} if task.check_mode else lease,
        "run": secrets.token_hex(8),
        "started": time.time(),
    }
    return {**plan, **_start(task, plan["lease"])} if params["start"] else plan


def _start(task: Task, lease: Any) -> dict[str, Any]:
    started = {"server_version": task.cluster.version(), "standby_for": ""}
    if lease and (holder := Lease(task.cluster, **lease).acquire().holder) != lease["holder"]:
        return {**started, "standby_for": holder, "lease": {}}
    return started


def _lease(params: dict[str, Any]) -> dict[str, Any]:
    return {
        "namespace": namespace_or_own(params["lease_namespace"], "reconcile_lease_namespace"),
        "name": LEASE_NAME,
        "holder": f"{socket.gethostname()}_{secrets.token_hex(8)}",
        "duration": params["lease_duration"],
    }


MODULE = Module("reconcile_plan", reconcile_plan, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
