"""Adds the collection's version and the controllers' results, which only the controller can read."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.data import plain
from ..module_utils._task import SEEN_NAMESPACES
from ..modules.reconcile_report import MODULE
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import OUTCOME, with_results
from ..plugin_utils.version import collection_version

_FROM_PLAN = ("run", "controllers", "server_version", "standby_for", "lease", "namespaces")


class ActionModule(ClusterAction):
    module = MODULE

    def arguments(self) -> dict[str, Any]:
        arguments = with_results(
            {**self._from_plan(), **super().arguments()}, self.variables, (*OUTCOME, SEEN_NAMESPACES)
        )
        is_fleet = self._templar.template(self.variables.get("__reconcile_fleet", False))
        cluster = {"cluster": str(self.variables["inventory_hostname"])} if is_fleet else {}
        return {"version": collection_version(), **cluster, **arguments}

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        result = super().work(arguments)
        if MODULE.validated(arguments)["publish"] and "run" in result:
            # This is how set_stats publishes, and doing it here saves a task.
            result["ansible_stats"] = {"data": {"reconcile": result["run"]}, "per_host": False, "aggregate": False}
        return result

    def _from_plan(self) -> dict[str, Any]:
        """Under the role, these come straight from its plan, since Ansible compiles a template for each argument."""
        plan = self.variables.get("__reconcile_plan", {}) if "__reconcile_task" in self.variables else {}
        return {name: plain(plan[name]) for name in _FROM_PLAN if name in plan}
