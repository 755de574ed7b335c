# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: victoriametrics_convert_files
short_description: Convert a folder of Prometheus operator manifests, with no cluster
version_added: 0.1.0
description:
  - For each file of O(src) that holds Prometheus operator objects, writes a file at the same path under O(dest) with
    their VictoriaMetrics counterparts. Objects of other kinds are left out, and counted.
  - The same objects always give the same bytes. If any file is malformed, nothing is written.
  - It overwrites and deletes only files that start with its own header. The playbook C(steadystate.k8s.convert_offline) runs it.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics
  - steadystate.k8s.victoriametrics.kinds
attributes:
  check_mode:
    description: Says which files would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows each file that changes.
    support: full
options:
  src:
    description: A file, or a folder whose YAML and JSON files are read at any depth, on the host that runs the task.
    type: path
    required: true
  dest:
    description: The folder to write in. It is made if need be, and may lie inside O(src).
    type: path
    required: true
  prune:
    description:
      - Whether to delete generated files of O(dest) whose source is known to be gone.
      - Nothing is deleted if O(src) is a single file, or has nothing to convert.
      - What came from a kind outside O(kinds), or from a file that is encrypted, empty or out of reach, stays.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Make a folder to try it in
  ansible.builtin.tempfile:
    state: directory
  register: folder

- name: Put a manifest there
  ansible.builtin.copy:
    dest: "{{ folder.path }}/web.yaml"
    mode: "0644"
    content: |
      apiVersion: monitoring.coreos.com/v1
      kind: PodMonitor
      metadata: {name: web}
      spec: {selector: {matchLabels: {app: web}}, podMetricsEndpoints: [{port: metrics}]}

- name: Convert the folder
  steadystate.k8s.victoriametrics_convert_files:
    src: "{{ folder.path }}"
    dest: "{{ folder.path }}/victoriametrics"
"""

RETURN = r"""
converted:
  description: How many objects were converted.
  returned: success
  type: int
left_out:
  description: How many objects of each other kind were left out.
  returned: success
  type: dict
  sample: {Deployment: 2, Service: 1}
dropped:
  description: As for M(steadystate.k8s.victoriametrics_convert), and with the file and line in C(origin).
  returned: success
  type: list
  elements: dict
files:
  description: The C(path) and the C(action) of each file that was V(created), V(updated) or V(deleted).
  returned: success
  type: list
  elements: dict
"""

from pathlib import Path
from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._features.victoriametrics.folders import FolderConversion
from ..module_utils._features.victoriametrics.rules import KINDS, Settings
from ..module_utils._task import Module, Task


def victoriametrics_convert_files(task: Task) -> dict[str, Any]:
    params = task.params
    if not params["src"].strip() or not params["dest"].strip():
        raise InputError("src and dest must both be paths.")
    kinds, settings = params["kinds"] or list(KINDS), Settings.parse(params)
    folder = FolderConversion(Path(params["src"]), Path(params["dest"]), kinds, settings, task.report.warn)
    changes = folder.plan(params["prune"])
    for change in changes:
        if not task.check_mode:
            change.carry_out()
        task.report.note_side_effect(str(change.path))
    return {
        "converted": folder.converted,
        "left_out": dict(sorted(folder.left_out.items())),
        "dropped": folder.losses,
        "files": [{"action": change.action, "path": str(change.path)} for change in changes],
        **({"diff": [change.diff for change in changes]} if task.report.with_diff else {}),
    }


MODULE = Module("victoriametrics_convert_files", victoriametrics_convert_files, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
