"""Reads the values of the roles' variables, and checks their types without quoting a secret."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._base.errors import InputError
from ..module_utils._base.redaction import Redactor
from ..module_utils._manager.variables import Variable


def values_of(
    variables: Iterable[Variable], task_vars: Mapping[str, Any], template: Callable[[Any], Any]
) -> dict[str, Any]:
    """Return each variable's value, or else its default."""
    return {each.name: template(task_vars[each.name]) if each.name in task_vars else each.default for each in variables}


def raise_unless_valid(variables: Iterable[Variable], values: Mapping[str, Any]) -> None:
    """Make the check that Ansible makes of a role's argument spec, whose own errors quote the value that was given."""
    specs = {each.name: each.role_spec for each in variables if each.spec["type"] != "raw"}
    given = {name: values[name] for name in specs}
    outcome = ArgumentSpecValidator(specs).validate(given, validate_role_argument_spec=True)
    if outcome.error_messages:
        problems = Redactor(given)("\n".join(outcome.error_messages))
        raise InputError(f"Validation of arguments failed:\n{problems}")
