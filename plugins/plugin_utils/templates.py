"""Renders templates with a task's variables, as Ansible's own template lookup does."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible import template as ansible_template
from ansible.errors import AnsibleError

from ..module_utils._data import plain
from ..module_utils._errors import InputError

_LOOKUP = "{{ query('ansible.builtin.template', __template_path | b64decode)[0] }}"


def render_templates(files: Sequence[Path], templar: Any, variables: Mapping[str, Any]) -> dict[str, str]:
    # From ansible-core 2.19 on, a template must be marked as trusted.
    lookup = getattr(ansible_template, "trust_as_template", str)(_LOOKUP)
    rendered = {}
    for file in files:
        # A path may hold braces, which ansible-core 2.18 would take for a template.
        own = {**variables, "__template_path": base64.b64encode(bytes(file)).decode()}
        try:
            value = plain(templar.copy_with_new_env(available_variables=own).template(lookup))
        except AnsibleError as error:
            raise InputError(f"template: {file} cannot be rendered: {_last_cause(error)}") from None
        # Ansible returns a template that is one expression as data.
        rendered[str(file)] = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return rendered


def _last_cause(error: AnsibleError) -> str:
    """Return the reason, without Ansible's account of the lookup, which the user did not write."""
    text = str(error).partition("\n")[0]
    return re.split(r"plugin \S+ failed: |original message: ", text)[-1]
