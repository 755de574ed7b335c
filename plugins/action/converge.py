"""Finds and renders the sources on the controller, and tells a task of earlier tasks and loop items."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils.bytecode import cached_bytecode

with cached_bytecode():
    from ..module_utils._converge.load.helm_annotations import is_skipped_hook
    from ..module_utils._converge.load.manifests import normalise
    from ..module_utils._converge.load.nulls import without_idle_nulls
    from ..module_utils._converge.load.sources import find_templates, read_text
    from ..module_utils._errors import InputError
    from ..module_utils._features.converge.sources import Sources
    from ..modules.converge import MODULE
    from ..plugin_utils.action import ClusterAction
    from ..plugin_utils.change_lines import change_lines
    from ..plugin_utils.loops import LOOP_REFUSAL, follows_another_item
    from ..plugin_utils.predictions import PredictionFile
    from ..plugin_utils.search_path import find_source
    from ..plugin_utils.templates import render_templates


class ActionModule(ClusterAction):
    module = MODULE

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._prunes_in_a_loop = False
        result = super().run(tmp, task_vars)
        self._show_changes(result)
        if not self._prunes_in_a_loop:
            return result
        msg = "\n".join(filter(None, [result.get("msg"), LOOP_REFUSAL]))
        return {**result, "failed": True, "reason": InputError.reason, "msg": msg}

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if arguments.get("template") and not self._mode().settings_only:
            files = [file for file, is_template in find_templates(arguments["template"]).items() if is_template]
            arguments = {**arguments, "contents": render_templates(files, self._templar, self.variables)}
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
        for option in ("src", "template", "kustomize"):
            if arguments.get(option) is not None:
                arguments[option] = self._find_all(arguments[option], option)
        if charts := arguments.get("helm"):
            charts = charts if isinstance(charts, list) else [charts]
            arguments["helm"] = [self._with_paths(chart, f"helm[{index}]") for index, chart in enumerate(charts)]
        return arguments

    def for_another_process(self, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        sources = Sources.parse(self.module.validated(arguments))
        if sources.charts and self._connection.transport != "local":
            raise InputError(
                "helm runs on the controller, and must see the cluster from there. Add delegate_to: localhost."
            )
        rest = {name: value for name, value in arguments.items() if name not in ("src", "template", "kustomize")}
        if self._mode().settings_only:
            return {**rest, "definition": []}
        with self._as_a_local_module():
            documents, gaps = sources.load(warnings.append, self.read_file, dict(os.environ))
        documents = [without_idle_nulls(each) for each in documents]
        values_files = [path for chart in sources.charts for path in chart.values_files]
        return {
            **rest,
            # Checked here too, where an error can still name the file.
            "definition": [
                json.dumps(each.manifest if is_skipped_hook(each.manifest) else normalise(each)) for each in documents
            ],
            "src_gaps": gaps,
            "contents": {path: read_text(Path(path), self.read_file) for path in values_files},
        }

    def _show_changes(self, result: dict[str, Any]) -> None:
        """A callback that prints JSON has the rows already, and other lines would spoil its stream."""
        if not self._task.no_log and "json" not in str(constants.DEFAULT_STDOUT_CALLBACK):
            for line in change_lines(result):
                self._display.display(f"[{self.variables.get('inventory_hostname', 'localhost')}] {line}")

    def _with_paths(self, chart: Any, option: str) -> Any:
        """A chart that is no path is left for helm to find. The module reports an entry that is malformed."""
        if not isinstance(chart, dict):
            return chart
        found = dict(chart)
        if chart.get("values_files"):
            found["values_files"] = self._find_all(chart["values_files"], f"{option}.values_files")
        name = chart.get("chart")
        if isinstance(name, str) and not chart.get("repo") and "://" not in name:
            try:
                [found["chart"]] = self._find_all(name, f"{option}.chart")
            except InputError:
                if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):  # the form repository/chart
                    raise
        return found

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

    def _find_all(self, given: Any, option: str) -> list[str]:
        paths = given if isinstance(given, list) else [given]
        if not all(isinstance(path, str) and path.strip() for path in paths):
            raise InputError(f"{option} must be the path of a file or folder, or a list of such paths.")
        places = (self._task.get_search_path(), self._loader.get_basedir(), self.base_folder())
        subfolder = "templates" if option == "template" else "files"
        return [find_source(path, option, *places, subfolder) for path in paths]
