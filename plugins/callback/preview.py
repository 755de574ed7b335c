# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: preview
type: aggregate
short_description: Write a run's changes as Markdown, for a pull request
version_added: 0.3.0
description:
  - Lists what every task changes, or under C(--check) would change. Deletes come first, and with C(--diff) each diff follows, folded.
  - The file has at most 65,000 characters, and says how much did not fit. No name or value in it can become Markdown or HTML.
  - Of a task with C(no_log), or of another collection, it gives only the name.
  - Turn it on with C(ANSIBLE_CALLBACKS_ENABLED=steadystate.k8s.preview).
author:
  - The steadystate.k8s contributors (!UNKNOWN)
options:
  file:
    description: The file to write.
    type: path
    default: preview.md
    env:
      - name: STEADYSTATE_PREVIEW_FILE
    ini:
      - section: callback_preview
        key: file
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.callback import CallbackBase

from ..module_utils._base.errors import SteadyStateError
from ..module_utils._base.textfile import check_textfile, write_textfile
from ..module_utils._manager.preview import TaskResult, markdown
from ..plugin_utils.task_log import result_attribute

_KEYS = ("changed", "msg", "summary", "changes", "diff", "plan", "omitted")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "steadystate.k8s.preview"
    CALLBACK_NEEDS_ENABLED = True

    def set_options(self, *arguments: Any, **options: Any) -> None:
        super().set_options(*arguments, **options)
        self._tasks: list[TaskResult] = []
        self._failed: list[TaskResult] = []
        # If the run dies, an earlier run's file must not be taken for its preview.
        self._write("## Preview\n\n**The run did not finish.**\n")

    def v2_runner_on_ok(self, result: Any) -> None:
        if "results" not in result_attribute(result, "result") or not _is_loop(result):
            self._add(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._add(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if "results" not in result_attribute(result, "result") or not _is_loop(result):
            self.v2_runner_item_on_failed(result)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        task = self._add(result)
        # A playbook may fail again for a failure that it has rescued or ignored.
        said = [str(each.result.get("msg")) for each in self._failed if each.host == task.host]
        if not any(message in str(task.result.get("msg") or "") for message in said):
            self._failed.append(task)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_item_on_failed(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._write(markdown(self._tasks, self._failed))

    def _add(self, result: Any) -> TaskResult:
        task, values = result_attribute(result, "task"), result_attribute(result, "result")
        host = result_attribute(result, "host").get_name()
        is_preview = bool(result_attribute(result, "task_fields").get("check_mode", task.check_mode))
        entry = TaskResult(host, task.get_name(), is_preview, {key: values[key] for key in _KEYS if key in values})
        self._tasks.append(entry)
        return entry

    def _write(self, text: str) -> None:
        try:
            check_textfile(self.get_option("file"), "STEADYSTATE_PREVIEW_FILE")
            write_textfile(self.get_option("file"), text.encode(errors="replace"))
            return
        except SteadyStateError as error:
            problem = str(error)
        raise AnsibleError(problem)  # outside the handler, or Ansible would print both errors


def _is_loop(result: Any) -> bool:
    task = result_attribute(result, "task")
    return bool(task.loop or task.loop_with)
