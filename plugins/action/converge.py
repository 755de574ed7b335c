"""Finds and renders the sources on the controller, and tells a task of earlier tasks and loop items."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils.bytecode import cached_bytecode

with cached_bytecode():
    from ..module_utils._base.documents import Document, find_templates, read_text
    from ..module_utils._base.errors import InputError
    from ..module_utils._engine import load_engine
    from ..module_utils._features.converge.charts.fetching import packed
    from ..module_utils._features.converge.sources.inputs import Sources
    from ..module_utils._features.converge.sources.shorthand import Shorthand
    from ..module_utils._features.converge.targets.helm_annotations import is_skipped_hook
    from ..module_utils._features.converge.targets.manifests import normalise
    from ..module_utils._features.converge.targets.nulls import without_idle_nulls
    from ..module_utils._features.converge.turns import Step
    from ..module_utils._manager.sets import continued
    from ..modules.converge import MODULE
    from ..plugin_utils.action import ClusterAction
    from ..plugin_utils.change_lines import with_lines_shown
    from ..plugin_utils.predictions import PredictionFile
    from ..plugin_utils.rivals import Rivals, file_stamps
    from ..plugin_utils.run_records import digest
    from ..plugin_utils.search_path import find_source
    from ..plugin_utils.siblings import Sibling, Siblings
    from ..plugin_utils.templates import render_templates

    load_engine()


class ActionModule(ClusterAction):
    module = MODULE
    # converge_sets sets these.
    turn: dict[str, Any] | None = None  # the step to run; the result then has the module's findings under `turn`
    trials: tuple[str, ...] = ()  # names the previews, one inside another, whose predictions later tasks must not see
    outer_task: tuple[Any, Callable[[Mapping[str, Any]], list[Any]]] | None = None  # and the sets of its arguments

    def closed(self, result: dict[str, Any]) -> dict[str, Any]:
        if self.outer_task:
            return result  # That task joins the results of its calls.
        return super().closed(
            with_lines_shown(result, self._task, self.variables.get("inventory_hostname", "localhost"))
        )

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self._mode().settings_only:
            return super().work(arguments)
        if arguments.get("template"):
            arguments = {**arguments, "contents": self._rendered(arguments, self._templar, self.variables)}
        task, sets_of = self.outer_task or (self._task, lambda own: [own])
        siblings = Siblings(task, self.variables, self._templar)
        prunes = boolean(arguments.get("prune"), strict=False) and arguments.get("state") != "absent"
        is_first_call = not self.turn or self.turn["step"] == Step.UNLESS_IT_DELETES.value
        if not (prunes and is_first_call and siblings.exist and not self._task.async_val):
            return self._call(arguments, self.turn)
        return self._as_the_only_writer(arguments, Rivals(self, siblings, sets_of, self._files_for))

    def _as_the_only_writer(self, arguments: dict[str, Any], rivals: Rivals) -> dict[str, Any]:
        result = self._call(arguments, {"step": Step.UNLESS_IT_DELETES.value})
        arguments = {name: value for name, value in arguments.items() if name != "expect_plan"}  # That call checked it.
        findings = result["turn"] if self.turn else result.pop("turn")
        set_uid, has_stopped = findings.get("set_uid"), findings.get("has_stopped")
        is_really_there = set_uid and not self._task.check_mode
        the_set = (
            set_uid
            if is_really_there
            else [self._cluster_identity(arguments), arguments.get("apply_set"), arguments.get("namespace")]
        )
        files = [arguments.get("contents"), file_stamps([*arguments.get("src", []), *arguments.get("kustomize", [])])]
        refusal = rivals.has_met_one(arguments, the_set, files)
        if has_stopped and not refusal:
            refusal = rivals.foresees_one(arguments, set_uid)
        if refusal:
            # The objects are still applied, since a sibling that could not be foreseen may have pruned them.
            result = continued(result, self._call({**arguments, "prune": False}, None)) if has_stopped else result
            msg = "\n".join(filter(None, [result.get("msg"), refusal]))
            return {**result, "failed": True, "reason": str(InputError.reason), "msg": msg}
        return continued(result, self._call(arguments, None)) if has_stopped and not self.turn else result

    def _call(self, arguments: dict[str, Any], turn: dict[str, Any] | None) -> dict[str, Any]:
        """Run the module once."""
        own = {**arguments, "turn": json.dumps(turn)} if turn else arguments
        own = own if self._task.async_val else {**own, "tells_action": True}
        predictions = PredictionFile(Path(constants.DEFAULT_LOCAL_TMP), self._cluster_identity(arguments), self.trials)
        if self._task.check_mode:
            author = digest([self._task._uuid, self.variables.get(self.variables.get("ansible_loop_var", "")), own])
            result = super().work({**own, "predictions": predictions.read_for(author)})
            predictions.append(author, result.pop("predictions", ""))
        else:
            if not self.variables.get("ansible_check_mode"):
                predictions.clear()  # Those were previews in a real run, and the cluster now goes its own way.
            result = super().work(own)
        return {**result, "turn": json.loads(result.get("turn", "{}"))} if turn else result

    def _rendered(self, arguments: Mapping[str, Any], templar: Any, variables: Mapping[str, Any]) -> dict[str, str]:
        files = [file for file, is_template in find_templates(arguments["template"]).items() if is_template]
        return render_templates(files, templar, variables, self.read_file)

    def _files_for(self, options: Mapping[str, Any], sibling: Sibling) -> Any:
        try:
            paths = self._find_all(options["template"], "template") if options.get("template") else []
            return self._rendered({"template": paths}, sibling.templar, sibling.variables)
        except InputError:
            return object()  # It equals nothing.

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        for option in ("src", "template", "kustomize"):
            if arguments.get(option) is not None:
                arguments[option] = self._find_all(arguments[option], option)
        if charts := arguments.get("helm"):
            charts = charts if isinstance(charts, list) else [charts]
            arguments["helm"] = [self._with_paths(chart, f"helm[{index}]") for index, chart in enumerate(charts)]
        return arguments

    def for_another_process(self, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        sources = Sources.parse(self.module.validated(arguments))
        rest = {name: value for name, value in arguments.items() if name not in ("src", "template", "kustomize")}
        if self._mode().settings_only:
            return {**rest, "definition": []}
        if sources.is_only_a_name:
            return rest
        with self._as_a_local_module():
            documents, gaps = sources.load(warnings.append, self.read_file, dict(os.environ))
        files = [path for chart in sources.charts for path in (*chart.values_files, chart.ca_file) if path]
        contents = {path: read_text(Path(path), self.read_file) for path in files}
        if self._connection.transport != "local":
            local = [chart.chart for chart in sources.charts if not chart.repo and os.path.isabs(chart.chart)]
            contents.update({path: packed(Path(path)) for path in local})
        return {
            **rest,
            # Checked here too, where an error can still name the file.
            "definition": [json.dumps(_checked(each, sources.shorthand)) for each in documents],
            "src_gaps": gaps,
            "contents": contents,
        }

    def _with_paths(self, chart: Any, option: str) -> Any:
        """A chart that is no path is left for helm to find. The module reports an entry that is malformed."""
        if not isinstance(chart, dict):
            return chart
        found = dict(chart)
        if chart.get("values_files"):
            found["values_files"] = self._find_all(chart["values_files"], f"{option}.values_files")
        if chart.get("ca_file"):
            [found["ca_file"]] = self._find_all(str(chart["ca_file"]), f"{option}.ca_file")
        name = chart.get("chart")
        needs_chart = chart.get("revision") is None and self._task.args.get("state") != "absent"
        if isinstance(name, str) and not chart.get("repo") and "://" not in name:
            try:
                [found["chart"]] = self._find_all(name, f"{option}.chart")
            except InputError:
                if needs_chart and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):  # the form repository/chart
                    raise
        return found

    def _cluster_identity(self, arguments: dict[str, Any]) -> list[Any]:
        """Return whatever can choose the cluster."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        options = [arguments.get(name) for name in ("kubeconfig", "context", "host", "proxy")]
        return [self.variables.get("inventory_hostname"), self._task.delegate_to, environment, options]

    def _find_all(self, given: Any, option: str) -> list[str]:
        paths = given if isinstance(given, list) else [given]
        if not all(isinstance(path, str) and path.strip() for path in paths):
            raise InputError(f"{option} must be the path of a file or folder, or a list of such paths.")
        places = (self._task.get_search_path(), self._loader.get_basedir(), self.base_folder())
        subfolder = "templates" if option == "template" else "files"
        return [find_source(path, option, *places, subfolder) for path in paths]


def _checked(document: Document, shorthand: Shorthand) -> dict[str, Any]:
    """Return the manifest as it is, since only the module knows which of its nulls mean something."""
    if not is_skipped_hook(document.manifest):
        normalise(without_idle_nulls(shorthand.completed(document)))
    return document.manifest
