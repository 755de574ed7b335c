"""The whole of defaults_info: the roles' files are on the controller."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._converge.yaml_reader import read_documents
from ..module_utils._errors import SteadyStateError
from ..module_utils._features.textfile import check_textfile, write_textfile
from ..plugin_utils.settings_listing import FORMATS, Setting, listing, without_markup
from ..plugin_utils.version import COLLECTION_ROOT

_OPTIONS = {
    "format": {"type": "str", "choices": FORMATS, "default": "table"},
    "show": {"type": "bool", "default": False},
    "dest": {"type": "path"},
}


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        params = self.validate_argument_spec(_OPTIONS)[1]
        text = listing(sorted(self._settings(), key=lambda setting: setting.key), params["format"])
        if params["show"]:
            self._display.display(text)
        if params["dest"]:
            try:
                check_textfile(params["dest"], "dest")
                write_textfile(params["dest"], f"{text}\n".encode())
            except SteadyStateError as error:
                return {"changed": False, "failed": True, "msg": str(error)}
        return {"changed": False, "text": text}

    def _settings(self) -> Iterator[Setting]:
        for path in COLLECTION_ROOT.glob("roles/*/meta/argument_specs.yml"):
            [(line, specs)] = read_documents(path.read_text(encoding="utf-8"), str(path), self._display.warning)
            for key, option in specs["argument_specs"]["main"]["options"].items():
                description = without_markup(option["description"])
                yield Setting(key, option["type"], option.get("default"), option.get("required", False), description)
