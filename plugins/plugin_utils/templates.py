"""Renders templates with a task's variables, as Ansible's own template lookup does."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible import template as ansible_template
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._base.data import plain
from ..module_utils._base.documents import InputSize, ReadFile, decoded, read_bytes
from ..module_utils._base.errors import InputError
from .template_errors import PATH_VARIABLE, explain, safe_text

_LOOKUP = f"{{{{ query('ansible.builtin.template', {PATH_VARIABLE} | b64decode)[0] }}}}"


def render_templates(
    files: Sequence[Path], templar: Any, variables: Mapping[str, Any], read: ReadFile
) -> dict[str, str]:
    # From ansible-core 2.19 on, a template must be marked as trusted.
    lookup = getattr(ansible_template, "trust_as_template", str)(_LOOKUP)
    rendered = {}
    size = InputSize()
    for file in files:
        source = decoded(read_bytes(file, read), str(file), "utf-8-sig")  # Ansible reads no other encoding.
        # A path may hold braces, which ansible-core 2.18 would take for a template.
        own = {**variables, PATH_VARIABLE: base64.b64encode(bytes(file)).decode()}
        try:
            with _display_without_values(file, source):
                value = plain(templar.copy_with_new_env(available_variables=own).template(lookup))
        except AnsibleError as error:
            raise InputError(f"template: {file} cannot be rendered: {explain(error, source)}") from None
        except InputError as error:
            raise InputError(f"template: {file} cannot be rendered: {error}.") from None
        # Ansible returns a template that is one expression as data.
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        size.add_text(f"{file}, as rendered", text)
        rendered[str(file)] = text
    return rendered


@contextmanager
def _display_without_values(file: Path, source: str) -> Iterator[None]:
    """A lookup prints its argument in a warning if it finds no such file, and with -vvvvv in any case."""
    display = Display()
    warn = display.warning

    def warning(msg: str, *arguments: Any, **options: Any) -> None:
        warn(f"template: {file}: {safe_text(msg, source)}")

    def error_as_warning(msg: str | None, exception: BaseException, **options: Any) -> None:
        warning(f"{msg or ''} {exception}")

    replacements = {"warning": warning, "error_as_warning": error_as_warning, "verbose": lambda *given, **options: None}
    vars(display).update(replacements)
    try:
        yield
    finally:
        for name in replacements:
            delattr(display, name)
