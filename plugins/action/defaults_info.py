"""The whole of defaults_info: the roles' files are on the controller."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.data import plain
from ..module_utils._base.textfile import check_textfile, write_textfile
from ..module_utils._base.yaml_reader import read_documents
from ..module_utils._manager.registry import CONTROLLERS
from ..module_utils._manager.variables import RECONCILE, variables_of
from ..module_utils._task import Module, Task
from ..plugin_utils.settings_listing import Setting, listing, without_markup
from ..plugin_utils.version import COLLECTION_ROOT


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        module = Module("defaults_info", self._list_settings, read_only=True)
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
    for role in (*CONTROLLERS, RECONCILE):
        path = COLLECTION_ROOT / "roles" / role / "meta" / "argument_specs.yml"
        [(line, specs)] = read_documents(path.read_text(encoding="utf-8"), str(path), lambda warning: None)
        for variable in variables_of(role):
            description = without_markup(specs["argument_specs"]["main"]["options"][variable.name]["description"])
            yield Setting(
                variable.name, variable.role_spec["type"], variable.default, False, description, variable.follows
            )
