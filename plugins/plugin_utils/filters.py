"""What every filter shares."""

from __future__ import annotations

import gc
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from jinja2 import Undefined

from ..module_utils._base.data import plain, type_name
from ..module_utils._base.errors import InputError, SteadyStateError
from ..module_utils._base.redaction import DOCUMENT_OPTIONS, Redactor


def as_filter(
    function: Callable[..., Any], takes: type = dict, copy: Callable[[Any], Any] = plain
) -> Callable[..., Any]:
    """Give a rule plain data, check the type of what is piped in, and turn its errors into Ansible's.

    A rule that has the keyword `warn` is given a function for its warnings. `copy` makes the plain data of what is
    piped in.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def run(subject: Any, *arguments: Any, **options: Any) -> Any:
        redact = Redactor()
        was_collecting = gc.isenabled()
        gc.disable()  # as in a module: the collector would walk a large input again and again
        try:
            subject = copy(_defined(subject))
            if not isinstance(subject, takes):
                raise InputError(f"the input must be {type_name(takes())}, not {type_name(subject)}.")
            named = {name: plain(_defined(value)) for name, value in options.items()}
            positional = [plain(_defined(value)) for value in arguments]
            given = {**dict(zip(signature.parameters, [subject, *positional])), **named}
            redact = Redactor({name: value for name, value in given.items() if name not in DOCUMENT_OPTIONS})
            if "warn" in signature.parameters:
                named["warn"] = lambda message: Display().warning(redact(message))
            return function(subject, *positional, **named)
        except SteadyStateError as error:
            problem = f"{function.__name__}: {redact(str(error))}"
        finally:
            if was_collecting:
                gc.enable()
        raise AnsibleFilterError(problem)  # outside the handler, or Ansible would print both errors

    return run


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value
