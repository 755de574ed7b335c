"""The whole of role_variables_info: the variables and the roles' files are on the controller."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase

from ..module_utils._errors import InputError
from ..module_utils._redaction import Redactor
from ..module_utils._task import Module, Task
from ..plugin_utils.role_variables import options_of, roles


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        options = {"roles": {"type": "list", "elements": "str", "required": True, "choices": roles()}}
        return Module(options, self._check, read_only=True, offline=True).run(self._task.args)

    def _check(self, task: Task) -> None:
        declared = {name: option for role in task.params["roles"] for name, option in options_of(role).items()}
        # A raw variable has nothing to check, and may be a large template.
        options = {name: option for name, option in declared.items() if option["type"] != "raw"}
        values = self._templar.template({name: self._variables[name] for name in options if name in self._variables})
        outcome = ArgumentSpecValidator(options).validate(values, validate_role_argument_spec=True)
        if outcome.error_messages:
            problems = Redactor(values)("\n".join(outcome.error_messages))
            raise InputError(f"Validation of arguments failed:\n{problems}")
