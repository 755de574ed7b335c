# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: drift_report
short_description: Write check-mode results as a Markdown report
version_added: 0.1.0
description:
  - Lists what was checked, and what is missing, differs or is surplus, with the diffs and the field managers that changed it. It makes no request.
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
  controllers:
    description: The controllers to report on. Each one's result is taken from the variable C(<name>_result).
    type: list
    elements: str
    default: []
  run:
    description: The id of a run. If it is given, the result of a controller counts only if it is of that run.
    type: str
    version_added: 0.2.0
  results:
    description: Results of this collection's modules by any name, in place of O(controllers).
    type: dict
    default: {}
  namespaces:
    description: The namespaces that the controllers were limited to.
    type: list
    elements: str
    default: []
  missing_namespaces:
    description: The namespaces that do not exist.
    type: list
    elements: str
    default: []
  notes:
    description: Warnings to put at the top of the report.
    type: list
    elements: str
    default: []
  dest:
    description: The file to write.
    type: path
"""

EXAMPLES = r"""
- name: Preview one object
  steadystate.k8s.converge:
    namespace: default
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: expected}}
  check_mode: true
  diff: true
  register: preview

- name: Report on it
  steadystate.k8s.drift_report:
    results:
      settings: "{{ preview }}"
    dest: drift.md
"""

RETURN = r"""
drifted:
  description: The names of the results that hold a change.
  returned: success
  type: list
  elements: str
checked:
  description: The names of the results that were neither skipped nor failed.
  returned: success
  type: list
  elements: str
why_nothing_was_checked:
  description: The reason, if there is no result, all were skipped, or none of O(namespaces) exists. Otherwise it is empty.
  returned: success
  type: str
markdown:
  description: The report, up to 100,000 characters of it.
  returned: success
  type: str
"""

from typing import Any

from ..module_utils._base.textfile import check_textfile, write_textfile
from ..module_utils._manager.drift import MAX_RETURNED, Scope, checked, markdown, why_nothing_was_checked
from ..module_utils._manager.outcomes import check_results
from ..module_utils._task import Module, Task


def drift_report(task: Task) -> dict[str, Any]:
    results = task.params["results"]
    check_results(results)
    scope = Scope(task.params["namespaces"], task.params["missing_namespaces"], task.params["notes"])
    report = markdown(results, scope)
    if task.params["dest"]:
        check_textfile(task.params["dest"], "dest")
        write_textfile(task.params["dest"], report.encode())
    drifted = [name for name, result in results.items() if result.get("changed")]
    return {
        "drifted": drifted,
        "checked": checked(results),
        "why_nothing_was_checked": why_nothing_was_checked(results, scope),
        "markdown": report[:MAX_RETURNED],
    }


MODULE = Module("drift_report", drift_report, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
