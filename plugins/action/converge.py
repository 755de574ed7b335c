"""Finds and reads `src` on the controller, and gives a task what it must know of earlier tasks and loop items."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._converge.load.manifests import normalise
from ..module_utils._converge.load.sources import load
from ..module_utils._errors import InputError
from ..modules.converge import MODULE
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.loops import LOOP_REFUSAL, follows_another_item
from ..plugin_utils.predictions import PredictionFile
from ..plugin_utils.search_path import find_source


class ActionModule(ClusterAction):
    module = MODULE

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._prunes_in_a_loop = False
        result = super().run(tmp, task_vars)
        if not self._prunes_in_a_loop:
            return result
        msg = "\n".join(filter(None, [result.get("msg"), LOOP_REFUSAL]))
        return {**result, "failed": True, "reason": InputError.reason, "msg": msg}

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not self._task.check_mode:
            return super().work(arguments)
        predictions = PredictionFile(Path(constants.DEFAULT_LOCAL_TMP), self._cluster_identity(arguments))
        result = super().work({**arguments, "predictions": predictions.read()})
        predictions.append(result.pop("predictions", ""))
        return result

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        if self._repeats_a_prune(arguments):
            # The item is still applied, since the loop's first item may have pruned its objects.
            self._prunes_in_a_loop, arguments["prune"] = True, False
        if (src := arguments.get("src")) is not None:
            arguments["src"] = [self._find(path) for path in (src if isinstance(src, list) else [src])]
        return arguments

    def for_another_process(self, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        gaps: list[str] = []
        paths = arguments.pop("src", None) or []
        documents = load(
            arguments.get("definition"), paths, warnings.append, self.read_file, gaps.append, custom_nulls=True
        )
        # Checked here too, where an error can still name the file.
        return {
            **arguments,
            "definition": [json.dumps(normalise(document)) for document in documents],
            "src_gaps": gaps,
        }

    def _repeats_a_prune(self, arguments: dict[str, Any]) -> bool:
        loop_var = self.variables.get("ansible_loop_var")
        if not loop_var or not boolean(arguments.get("prune"), strict=False) or arguments.get("state") == "absent":
            return False
        use = [
            self._loop_id(),
            self._cluster_identity(arguments),
            arguments.get("apply_set"),
            arguments.get("namespace"),
        ]
        return follows_another_item(Path(constants.DEFAULT_LOCAL_TMP), use, self.variables.get(str(loop_var)))

    def _cluster_identity(self, arguments: dict[str, Any]) -> list[Any]:
        """Return whatever can choose the cluster."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        options = [arguments.get(name) for name in ("kubeconfig", "context", "host", "proxy")]
        return [self.variables.get("inventory_hostname"), self._task.delegate_to, environment, options]

    def _loop_id(self) -> list[str]:
        """Name this task within its loop. An include makes its tasks anew for each item, from the same lines."""
        task = self._task
        while task is not None and not (getattr(task, "loop", None) or getattr(task, "loop_with", None)):
            task = task._parent
        return [str((task or self._task)._uuid), str(self._task.get_path())]

    def _find(self, path: Any) -> str:
        if not isinstance(path, str) or not path.strip():
            raise InputError("src must be the path of a file or folder, or a list of such paths.")
        return find_source(path, "src", self._task.get_search_path(), self._loader.get_basedir(), self.base_folder())
