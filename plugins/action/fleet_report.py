"""Adds what the role reconcile has left in each host's variables, and publishes the outcome."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.data import plain
from ..module_utils._base.errors import InputError
from ..modules.fleet_report import MODULE
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import DETAIL, OUTCOME, with_results

_OF_PLAN = ("run", "standby_for", "everywhere", "namespaces", "notes", "connection")


class ActionModule(ClusterAction):
    module = MODULE

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        params = MODULE.validated(arguments)
        keys = OUTCOME + DETAIL if params["drift"] else OUTCOME
        return {"contents": [self._cluster_run(host, keys) for host in params["hosts"]], **arguments}

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        result = super().work(arguments)
        if "run" in result:
            report = {"drift_report": result["markdown"]} if "markdown" in result else {}
            data = {"reconcile": result["run"], **report}
            result["ansible_stats"] = {"data": data, "per_host": False, "aggregate": False}
        return result

    def _cluster_run(self, host: str, keys: tuple[str, ...]) -> dict[str, Any]:
        if host not in self.variables["hostvars"]:
            raise InputError(f"hosts: {host} is not in the inventory.")
        # Without raw_get, every change of every cluster would go through the template engine.
        variables = self.variables["hostvars"].raw_get(host)
        if why_stopped := variables.get("__reconcile_plan", {}).get("why_stopped"):
            return {"name": host, "why_stopped": plain(why_stopped)}
        plan = {key: plain(value) for key, value in variables.get("__reconcile_plan", {}).items() if key in _OF_PLAN}
        report = variables.get("__reconcile_report", {})
        run = plain(report.get("run", {}))
        wanted = {"controllers": list(run.get("controllers", {})), "run": plan.get("run")}
        return {
            "name": host,
            "run": run,
            "results": with_results(wanted, variables, keys)["results"],
            "error": plain(variables.get("__reconcile_error", "")),
            "standby_for": plan.get("standby_for", ""),
            "namespaces": [] if plan.get("everywhere", True) else plan["namespaces"],
            "missing_namespaces": plain(report.get("missing_namespaces", [])),
            "notes": plan.get("notes", []),
            "connection": plan.get("connection", ""),
        }
