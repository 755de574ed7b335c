"""Compares the plan with the controllers' own variables, which only the controller can read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.validation import check_type_list

from ..module_utils._data import check_namespaces, plain
from ..module_utils._errors import InputError
from ..module_utils._manager.controllers import CONTROLLERS
from ..module_utils._manager.scope import unused_settings_warning, wider_scope_warning
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.role_variables import defaults_of, followed_variable


class ActionModule(ClusterAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        plan = super().run(tmp, task_vars)
        if "controllers" not in plan:
            return plan
        common: list[str] = plan["namespaces"]
        scopes = dict(self._scope(controller, common) for controller in plan["controllers"])
        warnings = [
            *filter(None, (wider_scope_warning(variable, own, common) for variable, own in scopes.items())),
            *(
                unused_settings_warning(controller, variables)
                for controller in CONTROLLERS
                if controller not in plan["controllers"] and (variables := list(self._set_variables(controller)))
            ),
        ]
        namespaces = list(dict.fromkeys(name for own in scopes.values() for name in own))
        return {
            **plan,
            "namespaces": namespaces,
            "everywhere": not all(scopes.values()),
            "notes": warnings,
            **({"warnings": [*plan.get("warnings", []), *warnings]} if warnings else {}),
        }

    def _scope(self, controller: str, common: list[str]) -> tuple[str, list[str]]:
        """Return the variable that says where the controller works, and its namespaces."""
        variable = f"{controller}_namespaces"
        if controller == "vmoperator_cleanup" and self._value("vmoperator_cleanup_namespace"):
            variable = "vmoperator_cleanup_namespace"
        try:
            return variable, check_namespaces(check_type_list(self._value(variable, common)))
        except (InputError, TypeError):
            return variable, common  # the controller's own check names the fault

    def _set_variables(self, controller: str) -> Iterator[str]:
        """Yield those that differ from their defaults. A file from the defaults playbook sets them all."""
        for variable, default in defaults_of(controller).items():
            if variable not in self.variables:
                continue
            value = self._value(variable, "(undefined)")
            expected = self._value(followed) if (followed := followed_variable(default)) else default
            is_changed = value and str(value).lower() != str(expected).lower()  # -e gives every value as text
            is_cleared = not value and default and not followed
            if is_changed or is_cleared:
                yield variable

    def _value(self, variable: str, fallback: Any = None) -> Any:
        try:
            return plain(self._templar.template(self.variables[variable])) if variable in self.variables else fallback
        except (AnsibleError, InputError):
            return fallback
