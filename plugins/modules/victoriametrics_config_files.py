# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: victoriametrics_config_files
short_description: Write the configuration files of vmagent, vmalert, Alertmanager and vmauth, with no cluster
version_added: 0.2.0
description:
  - Reads objects of the VictoriaMetrics operator or of the Prometheus operator from O(src), with the Secrets and ConfigMaps
    that they name, and writes a folder under O(dest) for each VMAgent, VMSingle, VMAlert, VMAlertmanager and VMAuth.
  - Selected objects whose kind of parent is not in O(src) get a default parent that selects them all.
  - A broken selected object is left out with a warning. A broken parent keeps its files, and fails the task after the others are written.
    If a file cannot be parsed, nothing is written.
  - Each file is replaced in one step, and has the mode 0600. Only files that this module wrote are overwritten or deleted.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics_stack
  - steadystate.k8s.victoriametrics_stack.generation
attributes:
  check_mode:
    description: Says which files would change, and writes nothing in O(dest).
    support: full
  diff_mode:
    description: Shows each file that changes, without the values of Secrets.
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
  installed_at:
    description:
      - The absolute path at which the programs will find O(dest), if it is copied or mounted elsewhere.
        The documents name TLS files and templates by it.
    type: path
  check_with_programs:
    description: Whether C(vmalert) and C(amtool) judge the result, where they are on the C(PATH). A selected object that they refuse is broken.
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
    dest: "{{ folder.path }}/database.yaml"
    mode: "0644"
    content: |
      apiVersion: operator.victoriametrics.com/v1beta1
      kind: VMStaticScrape
      metadata: {name: database, namespace: shop}
      spec: {targetEndpoints: [{targets: ["database.example:9187"]}]}

- name: Write vmagent's configuration
  steadystate.k8s.victoriametrics_config_files:
    src: "{{ folder.path }}"
    dest: "{{ folder.path }}/config"
    program_version: "1.112.0"
"""

RETURN = r"""
programs:
  description: A row for each parent that has no fault.
  returned: unless the input could not be read
  type: list
  elements: dict
  contains:
    kind:
      description: The parent's kind.
      type: str
    namespace:
      description: Its namespace.
      type: str
    name:
      description: Its name.
      type: str
    folder:
      description: The folder of its files.
      type: str
    documents:
      description: The paths of the files to give the program.
      type: list
      elements: str
    checked_by:
      description: V(vmalert) or V(amtool) if that program has judged the files, and otherwise V(built-in).
      type: str
problems:
  description: As for P(steadystate.k8s.victoriametrics_problems#filter), and with the file and line in C(origin).
  returned: unless the input could not be read
  type: list
  elements: dict
files:
  description: The C(path) and the C(action) of each file that was V(created), V(updated) or V(deleted).
  returned: unless the input could not be read
  type: list
  elements: dict
"""

import os
import shutil
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._features.victoriametrics_stack.core.settings import ALL_NAMESPACES, Settings
from ..module_utils._features.victoriametrics_stack.offline.files import ConfigFiles
from ..module_utils._features.victoriametrics_stack.offline.program_validator import PROGRAMS, ProgramValidator
from ..module_utils._task import Module, Task

_OWN_OPTIONS = ("src", "dest", "installed_at", "check_with_programs")


def victoriametrics_config_files(task: Task) -> dict[str, Any]:
    params = task.params
    if not params["src"].strip() or not params["dest"].strip():
        raise InputError("src and dest must both be paths.")
    installed_at = Path(params["installed_at"] or os.path.abspath(params["dest"]))
    if not installed_at.is_absolute():
        raise InputError("installed_at must be an absolute path.")
    options = {name: value for name, value in params.items() if name not in _OWN_OPTIONS}
    settings = Settings.parse({**options, "trusted_namespaces": ALL_NAMESPACES})
    wanted = PROGRAMS.values() if params["check_with_programs"] else ()
    validator = ProgramValidator(
        {name: os.path.abspath(path) for name in wanted if (path := shutil.which(name))}, os.environ
    )
    files = ConfigFiles(Path(params["src"]), Path(params["dest"]), installed_at, settings, validator, task.report.warn)
    changes = files.update(task.read_file, task.check_mode)
    for change in changes:
        task.report.note_side_effect(str(change.path))
    failure = "\n".join([*files.failures, "The files of each parent named here were left as they are."])
    return {
        "programs": files.programs,
        "problems": files.problems,
        "files": [{"action": change.action, "path": str(change.path)} for change in changes],
        **({"diff": [change.diff for change in changes]} if task.report.with_diff else {}),
        **({"failed": True, "reason": str(InputError.reason), "msg": failure} if files.failures else {}),
    }


MODULE = Module("victoriametrics_config_files", victoriametrics_config_files, read_only=True)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
