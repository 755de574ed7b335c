"""The whole of role_variables_info, since the variables are on the controller."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import InputError
from ..module_utils._manager.registry import CONTROLLERS
from ..module_utils._manager.variables import RECONCILE, variables_of
from ..module_utils._task import Module, Task
from ..plugin_utils.role_variables import raise_unless_valid, values_of


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        return Module("role_variables_info", self._check, read_only=True).run(self._task.args)

    def _check(self, task: Task) -> None:
        for role in task.params["roles"]:
            if role not in (*CONTROLLERS, RECONCILE):
                raise InputError(f"roles: {role!r} is not one of {', '.join((*CONTROLLERS, RECONCILE))}.")
            # A raw variable has no type to check, and may be a large template.
            typed = [each for each in variables_of(role) if each.spec["type"] != "raw"]
            raise_unless_valid(typed, values_of(typed, self._variables, self._templar.template))
