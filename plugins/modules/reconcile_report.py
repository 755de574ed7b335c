# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: reconcile_report
short_description: Sum up a reconcile run
version_added: 0.1.0
description:
  - The last step of the role P(steadystate.k8s.reconcile#role). It makes a request only for O(lease) and O(namespaces).
  - It writes the run's metrics, except in check mode. That is never reported as a change.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  controllers:
    description: The controllers of the run. Each one's result is taken from the variable C(<name>_result).
    type: list
    elements: str
    default: []
  results:
    description: Each controller's result by name, in place of O(controllers).
    type: dict
    default: {}
  run:
    description: The id of a run. If it is given, the result of a controller counts only if it is of that run.
    type: str
    version_added: 0.2.0
  lease:
    description: A lease to release, as M(steadystate.k8s.reconcile_plan) returns it.
    type: dict
    default: {}
    version_added: 0.2.0
  namespaces:
    description: Namespaces that should exist. Those in which no controller read an object are asked about.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
  publish:
    description: Whether to publish RV(run) to the calling job, as M(ansible.builtin.set_stats) would under the key C(reconcile).
    type: bool
    default: false
    version_added: 0.2.0
  standby_for:
    description: Who holds the lease, if the run was skipped for that reason. The holder's metrics are then left as they are.
    type: str
    default: ""
  started:
    description: When the run started, in Unix seconds.
    type: float
    required: true
  server_version:
    description: The API server's version.
    type: str
    default: ""
  metrics_textfile:
    description: A file for node-exporter's textfile collector, replaced atomically.
    type: path
  cluster:
    description:
      - The cluster's name in a fleet. The action plugin fills it in.
      - Each metric gets it as the label C(cluster), and the name of O(metrics_textfile) gets it before its extension.
    type: str
    default: ""
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Sum up a run with one controller
  steadystate.k8s.reconcile_report:
    started: 1700000000
    server_version: v1.34.3
    results:
      otel_collector: {changed: true, summary: {created: 1}, seconds: 0.2}
  register: report
"""

RETURN = r"""
run:
  description: C(success), C(skipped), C(changed), C(seconds), C(version), C(server_version), C(totals), and C(controllers) by name.
  returned: success
  type: dict
table:
  description: The same for people, line by line.
  returned: success
  type: list
  elements: str
missing_namespaces:
  description: Those of O(namespaces) that do not exist.
  returned: success
  type: list
  elements: str
failures:
  description: One message for each controller that failed.
  returned: success
  type: list
  elements: str
"""

import time
from typing import Any

from ..module_utils._base.data import check_namespaces
from ..module_utils._base.errors import InputError, SteadyStateError
from ..module_utils._base.textfile import check_textfile
from ..module_utils._cluster.lease import Lease
from ..module_utils._manager.metrics import write_metrics
from ..module_utils._manager.outcomes import Run, check_results
from ..module_utils._task import SEEN_NAMESPACES, Module, Task


def reconcile_report(task: Task) -> dict[str, Any]:
    params = task.params
    check_results(params["results"])
    _release(task)
    seen = {name for result in params["results"].values() for name in result.get(SEEN_NAMESPACES, [])}
    unseen = [name for name in check_namespaces(params["namespaces"]) if name not in seen]
    missing = task.warn_about_missing_namespaces(
        unseen if params["server_version"] and not params["standby_for"] else []
    )
    given = {name: params[name] for name in ("results", "standby_for", "started", "version", "server_version")}
    run = Run(**given, seconds=time.time() - params["started"])
    if params["metrics_textfile"] and not task.check_mode and not run.standby_for:
        _write_metrics(task, run)
    return {
        "run": run.summary(),
        "table": run.lines(),
        "missing_namespaces": missing,
        "failures": [f"{name}: {msg}" for name, msg in run.failures.items()],
    }


def _release(task: Task) -> None:
    lease = task.params["lease"]
    if not lease:
        return
    if set(lease) != {"namespace", "name", "holder", "duration"}:
        raise InputError("lease must have just the keys namespace, name, holder and duration.")
    try:
        Lease(task.cluster, **lease, dry_run=task.check_mode).release()
    except SteadyStateError as error:
        task.report.warn(f"The lease could not be released, and will expire by itself: {error}")


def _write_metrics(task: Task, run: Run) -> None:
    try:
        check_textfile(task.params["metrics_textfile"], "metrics_textfile")
    except InputError as error:
        # The run may have failed for this very path, and its outcome is still due.
        if run.succeeded:
            raise
        task.report.warn(f"No metrics were written. {error}")
        return
    write_metrics(run, task.params["metrics_textfile"], task.params["cluster"])


MODULE = Module("reconcile_report", reconcile_report, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
