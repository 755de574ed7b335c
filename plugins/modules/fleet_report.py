# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Sum up the reconcile runs on several clusters
version_added: 0.2.0
description:
  - The last step of the playbooks C(reconcile) and C(drift) over an inventory. It makes no request.
  - It publishes RV(run) to the calling job under the key C(reconcile), and RV(markdown) under C(drift_report).
  - Writing the report is never reported as a change.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
attributes:
  check_mode:
    description: The report is written in check mode too, since that is what it is about.
    support: full
  diff_mode:
    description: It changes nothing in the cluster.
    support: N/A
options:
  hosts:
    description: The inventory hosts that ran the role P(steadystate.k8s.reconcile#role). One that did not counts as failed.
    type: list
    elements: str
    default: []
  drift:
    description: Whether the runs were previews, whose changes are drift.
    type: bool
    default: false
  dest:
    description: With O(drift), the file to write the report to.
    type: path
"""

EXAMPLES = r"""
- name: Sum up the hosts of this play
  steadystate.k8s.fleet_report:
    hosts: "{{ ansible_play_hosts_all }}"
  run_once: true
  register: fleet
"""

RETURN = r"""
run:
  description: C(success), C(changed), C(totals), and in C(clusters) each host's C(reconcile_result), with C(msg) if it failed.
  returned: success
  type: dict
table:
  description: The same for people, line by line.
  returned: success
  type: list
  elements: str
failures:
  description: A message by host, for each that failed. With O(drift), also for each that has drifted or where nothing was checked.
  returned: success
  type: dict
markdown:
  description: The drift report, up to 100,000 characters of it.
  returned: with O(drift)
  type: str
"""

from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._base.textfile import check_textfile, write_textfile
from ..module_utils._manager import fleet, fleet_drift
from ..module_utils._manager.drift import MAX_RETURNED
from ..module_utils._task import Module, Task


def fleet_report(task: Task) -> dict[str, Any]:
    params = task.params
    try:
        clusters = [fleet.ClusterRun(**each) for each in params["contents"]]
    except TypeError:
        raise InputError("contents is set by the action plugin. Leave it out.") from None
    for warning in fleet.shared_cluster_warnings(clusters):
        task.report.warn(warning)
    problems = {each.name: fleet_drift.problems(each) if params["drift"] else each.failures for each in clusters}
    result = {
        "run": fleet.summary(clusters),
        "table": fleet.lines(clusters),
        "failures": {name: "\n".join(found) for name, found in problems.items() if found},
    }
    if not params["drift"]:
        return result
    report = fleet_drift.markdown(clusters)
    if params["dest"]:
        check_textfile(params["dest"], "dest")
        write_textfile(params["dest"], report.encode())
    return {**result, "markdown": report[:MAX_RETURNED]}


MODULE = Module("fleet_report", fleet_report, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
