"""Finds `src` on the controller, and reads it there when the module runs elsewhere."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils._converge.manifests import normalise
from ..module_utils._converge.sources import load
from ..module_utils._errors import InputError
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.search_path import find_source


class ActionModule(ClusterAction):
    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        if (src := arguments.get("src")) is not None:
            arguments["src"] = [self._find(path) for path in (src if isinstance(src, list) else [src])]
        return arguments

    def for_another_process(self, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        documents = load(arguments.get("definition"), arguments.pop("src", None) or [], warnings.append, self.read_file)
        # Checked here too, where an error can still name the file.
        return {**arguments, "definition": [json.dumps(normalise(document)) for document in documents]}

    def _find(self, path: Any) -> str:
        if not isinstance(path, str) or not path.strip():
            raise InputError("src must be the path of a file or folder, or a list of such paths.")
        return find_source(path, "src", self._task.get_search_path(), self._loader.get_basedir(), self.base_folder())
