# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: json_log
type: stdout
short_description: Print one JSON object a line
version_added: 0.1.0
description:
  - Every line has C(ts), C(level), C(caller) and C(msg). A task's line also has C(host) and C(status), and any C(summary), C(api) and C(reason).
  - Each changed object, each warning and, with C(--diff), each diff is a line of its own.
  - Tasks that have nothing to say are at the level C(debug), which C(-v) shows.
  - ansible-runner, and so AWX and the Operator SDK, always use their own callback.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
options:
  fields:
    description: New names for the four keys, such as V(ts:time,msg:message).
    type: str
    default: ""
    env:
      - name: STEADYSTATE_LOG_FIELDS
    ini:
      - section: callback_json_log
        key: fields
"""

import os
import sys
import time
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.callback import CallbackBase

from ..module_utils._base.errors import InputError
from ..plugin_utils.json_log import LogFormat
from ..plugin_utils.task_log import Entry, diff_entries, result_attribute, task_entries


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "steadystate.k8s.json_log"

    def set_options(self, *arguments: Any, **options: Any) -> None:
        super().set_options(*arguments, **options)
        try:
            self._format = LogFormat.parse(self.get_option("fields"), "STEADYSTATE_LOG_FIELDS")
            return
        except InputError as error:
            problem = str(error)
        # This is raised outside the except block, because Ansible would otherwise print both errors.
        raise AnsibleError(problem)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._log(play, Entry("info", play.get_name(), {"status": "started"}))

    def v2_runner_on_ok(self, result: Any) -> None:
        self._log_task(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._log_task(result, "failed")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._log_task(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._log_task(result, "unreachable")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._log_task(result, "failed")

    def v2_on_file_diff(self, result: Any) -> None:
        for entry in diff_entries(result_attribute(result, "result")):
            self._log(result_attribute(result, "task"), entry)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        for host in sorted(stats.processed):
            counts = stats.summarize(host)
            level = "error" if counts["failures"] or counts["unreachable"] else "info"
            self._log(None, Entry(level, "The playbook has ended.", {"host": host, **counts}))

    def _log_task(self, result: Any, status: str) -> None:
        task = result_attribute(result, "task")
        host = result_attribute(result, "host").get_name()
        is_debug_task = task.action.rpartition(".")[2] == "debug"
        for entry in task_entries(task.get_name(), host, status, result_attribute(result, "result"), is_debug_task):
            self._log(task, entry)

    def _log(self, source: Any, entry: Entry) -> None:
        if entry.level != "debug" or self._display.verbosity:
            path = source.get_path() if source else "playbook"
            caller = os.sep.join(path.split(os.sep)[-3:])
            sys.stdout.write(self._format.line(time.time(), entry.level, caller, entry.msg, entry.details) + "\n")
            sys.stdout.flush()
