"""Keeps a result that holds Secrets out of every display and log."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._features.object_info.reading import names_secrets
from ..modules.object_info import MODULE
from ..plugin_utils.action import ClusterAction


class ActionModule(ClusterAction):
    module = MODULE

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not names_secrets(arguments.get("kind")):
            return super().work(arguments)
        if self._task.async_val:
            raise InputError("Secrets cannot be read with async, since Ansible keeps such a result in a file.")
        # A connection plugin prints a module's raw output at -vvv, unless the task has no_log by then.
        given, self._task.no_log = self._task.no_log, self._task.no_log or not self._is_local(self.variables)
        try:
            result = super().work(arguments)
        finally:
            self._task.no_log = given
        return {**result, "_ansible_no_log": True} if result.get("resources") else result
