"""The whole of converge_sets, which runs the action converge for each set."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.data import plain
from ..module_utils._base.errors import SteadyStateError
from ..module_utils._features.converge.controller import CONTROLLER
from ..module_utils._features.converge.plan import checked_plan, raise_unless_expected
from ..module_utils._features.converge.turns import FOR_ACTION
from ..module_utils._manager.set_order import SharedLimit, run_sets, shared_limit
from ..module_utils._manager.sets import label, merged, options_of_sets, sets_in_arguments
from ..module_utils._task import ON_ITS_OWN, Mode, Module, redacted_result
from ..plugin_utils.change_lines import with_lines_shown
from ..plugin_utils.chosen_cluster import chosen_cluster
from ..plugin_utils.events import fit_for_runner
from ..plugin_utils.failures import with_failure_said_once
from ..plugin_utils.offline_check import check_offline
from .converge import ActionModule as Converge

_CONVERGE = "steadystate.k8s.converge"
_MODULE = Module("converge_sets", lambda task: None)  # only its options are used


class _OfflineCheck(Converge):
    module = Module("converge", partial(check_offline, CONTROLLER))

    def _is_local(self, task_vars: Mapping[str, Any]) -> bool:
        """The sources are on the controller, and another process would run the real module."""
        return True


class ActionModule(ActionBase):  # type: ignore[misc]
    mode: Mode | None = None  # set by an action that runs this one
    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        result = with_lines_shown(self._result(), self._task, self._variables.get("inventory_hostname", "localhost"))
        return with_failure_said_once(fit_for_runner(result, os.environ), self._task)

    def _result(self) -> dict[str, Any]:
        given = self._task.args.items()
        own = {name: value for name, value in given if name in _MODULE.options and value is not None}
        connection = {name: value for name, value in given if name not in _MODULE.options}
        try:
            params = _MODULE.validated(own)
            common = {**connection, **self._defaults_of_converge(), **params["common"]}
            if not params["sets"]:
                return self._run_action(Converge, common, self.mode)
            is_cluster_chosen = bool(chosen_cluster(self._variables, self._templar))
            sets = options_of_sets(plain(params["sets"]), plain(common), is_cluster_chosen)
            return self._run_sets(sets, shared_limit(common, params["sets"]), common)
        except SteadyStateError as error:
            return redacted_result(
                {"changed": False, "failed": True, "reason": str(error.reason), "msg": str(error)}, own
            )

    def _run_sets(
        self, sets: list[dict[str, Any]], limit: SharedLimit | None, common: Mapping[str, Any]
    ) -> dict[str, Any]:
        expected_plan = checked_plan(str(common["expect_plan"] or "")) if "expect_plan" in common else None
        if self.mode and self.mode.settings_only:
            return self._check(sets)
        # Under reconcile the plan has made this check, and a single set makes it as it runs.
        if "__reconcile_controller" not in self._variables and len(sets) > 1:
            checked = self._check(sets)
            if checked.get("failed"):
                return checked
        if not expected_plan:
            return self._run_all(sets, limit, ())
        parts = self._run_all(sets, limit, (secrets.token_hex(8),)).get(FOR_ACTION, {}).get("plan_parts", [])
        raise_unless_expected(parts, expected_plan)
        result = self._run_all(sets, limit, ())
        return {**result, FOR_ACTION: {"lines": [], **result.get(FOR_ACTION, {}), "plan_parts": parts}}

    def _run_all(
        self, sets: list[dict[str, Any]], limit: SharedLimit | None, trials: tuple[str, ...]
    ) -> dict[str, Any]:
        inner = (*trials, secrets.token_hex(8))

        def run_turn(options: dict[str, Any], turn: dict[str, Any] | None, is_trial: bool) -> dict[str, Any]:
            return self._run_turn(options, turn, inner if is_trial else trials)

        return merged(sets, run_sets(sets, limit, run_turn))

    def _run_turn(
        self, options: dict[str, Any], turn: dict[str, Any] | None, trials: tuple[str, ...]
    ) -> dict[str, Any]:
        action = self._action(Converge, options, self.mode)
        action.turn = turn
        if trials:
            action.trials = trials
            action._task.check_mode, action._task.diff = True, False
        return action.run(task_vars=self._variables)

    def _check(self, sets: list[dict[str, Any]]) -> dict[str, Any]:
        """Return the first failure, or else the namespaces that the sets are limited to."""
        scopes = []
        for index, options in enumerate(sets):
            checked = self._run_action(_OfflineCheck, options, ON_ITS_OWN)
            if checked.get("failed"):
                return {**checked, "msg": f"{label(index)}: {checked.get('msg')}"}
            scopes.append(checked["namespaces"])
        return {"namespaces": [name for scope in scopes for name in scope] if all(scopes) else []}

    def _run_action(self, action_class: type[Converge], options: dict[str, Any], mode: Mode | None) -> dict[str, Any]:
        return self._action(action_class, options, mode).run(task_vars=self._variables)

    def _action(self, action_class: type[Converge], options: dict[str, Any], mode: Mode | None) -> Converge:
        task = self._task.copy()
        task.action = _CONVERGE
        task.args = options
        action = action_class(
            task, self._connection, self._play_context, self._loader, self._templar, self._shared_loader_obj
        )
        action.mode = mode
        action.outer_task = (self._task, sets_in_arguments)
        return action

    def _defaults_of_converge(self) -> dict[str, Any]:
        """Ansible gives this task the defaults of the action group, but not those that name converge."""
        defaults: dict[str, Any] = {}
        for entry in self._task.module_defaults or []:
            defaults = entry.get(_CONVERGE, defaults)
        # ansible-core 2.18 leaves a placeholder for `omit`.
        omit = self._variables.get("omit", object())
        return {name: value for name, value in self._templar.template(defaults).items() if value != omit}
