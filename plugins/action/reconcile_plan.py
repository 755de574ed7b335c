"""Checks every controller's variables, which a module cannot read, before the module makes its first request."""

from __future__ import annotations

import importlib
import os
import secrets
from collections.abc import Iterable, Iterator
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.data import plain
from ..module_utils._base.errors import InputError
from ..module_utils._manager import fleet_checks
from ..module_utils._manager.registry import CONTROLLERS, REGISTRY
from ..module_utils._manager.scope import unused_settings_warning, wider_scope_warning
from ..module_utils._manager.variables import CLUSTER_OPTIONS, RECONCILE, switch_of, task_for, variables_of
from ..module_utils._task import Mode
from ..modules.reconcile_plan import MODULE
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.batches import why_batch_is_stopped
from ..plugin_utils.bytecode import cached_bytecode
from ..plugin_utils.chosen_cluster import chosen_cluster
from ..plugin_utils.role_variables import raise_unless_valid, values_of
from ..plugin_utils.run_records import digest
from ..plugin_utils.warm_up import load_jinja_plugins


def _action_of(controller: str) -> type[ClusterAction]:
    action: type[ClusterAction] = importlib.import_module(f"{__package__}.{controller}").ActionModule
    return action


# Ansible imports this file once, before it forks a worker for the task. The controllers that nearly every run has are
# imported with it, or they would be compiled in that worker and then again for their own tasks.
with cached_bytecode():
    _PRELOADED = [_action_of(entry.name) for entry in REGISTRY if entry.is_on_by_default]
load_jinja_plugins()
# Made before the fork too, so it is the same for every host. A plain hash could betray a kubeconfig's password.
_SALT = secrets.token_hex(16)


class ActionModule(ClusterAction):
    module = MODULE

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "__reconcile_clusters" in self.variables:
            self._check_run_without_cluster()
        if not MODULE.validated(arguments)["start"]:
            return super().work(arguments)
        if why := self._why_stopped():
            return {"changed": False, "controllers": [], "standby_for": "", "lease": {}, "why_stopped": why}
        switches = {name: self._value(switch_of(name)) for name in CONTROLLERS if switch_of(name) in self.variables}
        arguments = {"switches": switches, **arguments}
        plan = super().work({**arguments, "start": False})
        if plan.get("failed"):
            return plan
        chosen = chosen_cluster(self.variables, self._templar)
        try:
            self._check_cluster(chosen, arguments, plan["controllers"])
            scopes = {controller: self._checked_namespaces(controller) for controller in plan["controllers"]}
        except InputError as error:
            return {**plan, "lease": {}, "failed": True, "reason": str(error.reason), "msg": str(error)}
        started = {**plan, "lease": {}, **super().work(arguments), "started": plan["started"]}
        notes = [
            *self._scope_warnings(scopes, plan["namespaces"]),
            *self._unused_settings_warnings(plan["controllers"]),
        ]
        warnings = [*started.pop("warnings", []), *notes]
        return {
            **started,
            "namespaces": list(dict.fromkeys(name for own in scopes.values() for name in own)),
            "everywhere": not all(scopes.values()),
            "notes": notes,
            **({"connection": digest([_SALT, chosen])} if self._is_fleet else {}),
            **({"warnings": warnings} if warnings else {}),
        }

    @property
    def _is_fleet(self) -> bool:
        """Only the playbooks set this variable. Under the role alone there is no fleet."""
        return bool(self._value("__reconcile_fleet"))

    def _why_stopped(self) -> str:
        """The playbook drift changes nothing, so it looks at every cluster."""
        if (
            not self._is_fleet
            or "reconcile_max_fail_percentage" not in self.variables
            or self._value("__reconcile_drift")
        ):
            return ""
        return why_batch_is_stopped(self.variables, self._value("reconcile_max_fail_percentage"))

    def _check_cluster(self, chosen: dict[str, Any], arguments: dict[str, Any], controllers: list[str]) -> None:
        if chosen:
            with self._as_a_local_module():
                server = arguments.get("host") or os.environ.get("K8S_AUTH_HOST")
            fleet_checks.raise_if_server_is_overridden(chosen, server)
        if "__reconcile_fleet" in self.variables and not self._is_fleet:
            self._check_pattern(self.variables["groups"]["all"])
        if not self._is_fleet:
            return
        host = str(self.variables["inventory_hostname"])
        fleet_checks.raise_unless_cluster_is_chosen(host, chosen)
        if "spark_executor_metrics" in controllers:
            options = ("textfile", "pushgateway", "pushgateway_job")
            places = [self._value(f"spark_executor_metrics_{option}") for option in options]
            fleet_checks.raise_if_spark_output_is_shared(host, *places)

    def _check_run_without_cluster(self) -> None:
        """This host only stands in. The playbook reconcile lets a --limit pass that is meant for other plays."""
        clusters = self._value("__reconcile_clusters")
        if not clusters:
            raise InputError(
                "reconcile_hosts matches no host of the inventory. Correct the pattern, or name the inventory with -i."
            )
        within_limit = self.variables["ansible_play_hosts_all"]
        left = set(clusters) & set(within_limit)
        # A pattern that leaves a host, and yet has not chosen it, comes from the inventory.
        if left or "reconcile_hosts" not in self.variables:
            self._check_pattern(within_limit)
        if not left and self._value("__reconcile_drift"):
            raise InputError(
                "Nothing was checked, because --limit leaves no host of reconcile_hosts. Correct the limit."
            )

    def _check_pattern(self, hosts: Iterable[str]) -> None:
        """Ansible has chosen localhost for the run. That must be what the user meant."""
        if "reconcile_hosts" in self.variables:
            fleet_checks.raise_if_pattern_was_ignored(self._value("reconcile_hosts"))
            return
        common = self._cluster_of("localhost")
        choices = {host: self._cluster_of(host) for host in hosts if host != "localhost"}
        fleet_checks.raise_if_fleet_is_not_named([host for host, own in choices.items() if own and own != common])

    def _cluster_of(self, host: str) -> dict[str, Any]:
        """Return what the inventory and -e choose for the host."""
        try:
            variables = self.variables["hostvars"][host]
        except AnsibleError:
            return {}  # An unrelated host may have a vault for which this run has no password.
        chosen = {}
        for name in (f"{RECONCILE}_{option}" for option in CLUSTER_OPTIONS):
            try:
                chosen[name] = name in variables and plain(variables[name])
            except (AnsibleError, InputError):
                chosen[name] = f"unknown, for {host}"
        return {name: value for name, value in chosen.items() if value}

    def _checked_namespaces(self, controller: str) -> list[str]:
        """Have the controller's own module check what its role is going to give it, and return where it works."""
        values = values_of(variables_of(controller), self.variables, self._templar.template)
        raise_unless_valid(variables_of(controller), values)
        task = self._task.copy(exclude_tasks=True)
        module, task.args = task_for(controller, values)
        task.action = f"steadystate.k8s.{module}"
        action = _action_of(module)(
            task, self._connection, self._play_context, self._loader, self._templar, self._shared_loader_obj
        )
        action.mode = Mode(settings_only=True)
        result = action.run(task_vars=dict(self.variables))
        if result.get("failed"):
            raise InputError(f"{controller}: {result.get('msg')}", result.get("reason"))
        return list(result["namespaces"])

    def _scope_warnings(self, scopes: dict[str, list[str]], common: list[str]) -> Iterator[str]:
        for controller, own in scopes.items():
            # A controller may also have a variable for a single namespace, which then wins.
            variable = f"{controller}_namespaces"
            if [self._value(f"{controller}_namespace")] == own and self._value(variable) != own:
                variable = f"{controller}_namespace"
            if warning := wider_scope_warning(variable, own, common):
                yield warning

    def _unused_settings_warnings(self, running: list[str]) -> Iterator[str]:
        for controller in CONTROLLERS:
            if controller not in running and (changed := list(self._changed_variables(controller))):
                yield unused_settings_warning(controller, changed)

    def _changed_variables(self, controller: str) -> Iterator[str]:
        """Yield those that differ from their defaults. A file from the defaults playbook sets them all."""
        for variable in variables_of(controller):
            if variable.name not in self.variables or self.variables[variable.name] == variable.role_default:
                continue
            value = self._value(variable.name, "(undefined)")
            expected = self._value(variable.follows) if variable.follows else variable.default
            is_changed = value and str(value).lower() != str(expected).lower()  # -e gives every value as a string
            is_cleared = not value and variable.default
            if is_changed or is_cleared:
                yield variable.name

    def _value(self, variable: str, if_undefined: Any = None) -> Any:
        try:
            return plain(self._templar.template(self.variables.get(variable)))
        except (AnsibleError, InputError):
            return if_undefined
