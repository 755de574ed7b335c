"""The whole of defaults_info: the roles' files are on the controller."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._data import plain
from ..module_utils._task import Module, Task
from ..module_utils._textfile import check_textfile, write_textfile
from ..plugin_utils.role_variables import defaults_of, followed_variable, options_of, roles
from ..plugin_utils.settings_listing import FORMATS, Setting, listing, without_markup

_OPTIONS = {
    "format": {"type": "str", "choices": FORMATS, "default": "table"},
    "show": {"type": "bool", "default": False},
    "dest": {"type": "path"},
}


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        module = Module(_OPTIONS, self._list_settings, read_only=True, offline=True)
        return module.run(plain(self._task.args), bool(self._task.check_mode))

    def _list_settings(self, task: Task) -> dict[str, Any]:
        text = listing(sorted(_settings(), key=lambda setting: setting.key), task.params["format"])
        if task.params["show"]:
            self._display.display(text)
        if dest := task.params["dest"]:
            check_textfile(dest, "dest")
            if not task.check_mode:
                write_textfile(dest, f"{text}\n".encode())
        return {"text": text}


def _settings() -> Iterator[Setting]:
    for role in roles():
        defaults = defaults_of(role)
        for key, option in options_of(role).items():
            description = without_markup(option["description"])
            follows = followed_variable(defaults.get(key))
            yield Setting(
                key, option["type"], option.get("default"), option.get("required", False), description, follows
            )
