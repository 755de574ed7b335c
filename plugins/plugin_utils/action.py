"""The action behind every module. It does the module's work in-process wherever only the speed would differ."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.plugins.action import ActionBase

from ..module_utils._base.data import plain
from ..module_utils._base.errors import InputError, SteadyStateError
from ..module_utils._base.redaction import HIDDEN, holds_content
from ..module_utils._cluster.host_environment import HostEnvironment, foreground_terminal
from ..module_utils._task import (
    ON_ITS_OWN,
    SEALED_HOST_ENVIRONMENT,
    SEALED_MODE,
    Mode,
    Module,
    null_paths,
    redacted_result,
)
from .chosen_cluster import chosen_cluster
from .events import fit_for_runner
from .failures import with_failure_said_once
from .results import RUN_KEY
from .search_path import users_folders
from .vaults import decrypted_kubeconfigs, read_file
from .version import COLLECTION_ROOT
from .warm_up import warm_up

_SENSITIVE = ("api_key", "password", "kubeconfig", "host", "proxy", "definition", "helm", "pushgateway")
# A worker has no standard input, so this is found out before the fork. Nobody sits at ansible-runner's terminal.
_TERMINAL = None if "AWX_ISOLATED_DATA_DIR" in os.environ else foreground_terminal()
warm_up()


class ClusterAction(ActionBase):  # type: ignore[misc]
    """A subclass is named ActionModule, sits in the file named after its module, and imports that module at its top.

    Ansible imports an action once, before it forks a worker for each task. A worker pays for its imports each time.
    """

    module: ClassVar[Module]
    mode: Mode | None = None  # set by an action that runs this one
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.variables: dict[str, Any] = task_vars or {}
        arguments: dict[str, Any] = {}
        try:
            arguments = self.arguments()
            result = self.work(arguments)
        except SteadyStateError as error:
            failure = {"changed": False, "failed": True, "reason": str(error.reason), "msg": str(error)}
            result = redacted_result(failure, arguments or self._task.args)
        if self._mode().in_reconcile:
            result[RUN_KEY] = str(self.variables["__reconcile_plan"]["run"])
        return self.closed(result)

    def closed(self, result: dict[str, Any]) -> dict[str, Any]:
        """Return the result as Ansible is to have it."""
        return with_failure_said_once(fit_for_runner(result, os.environ), self._task)

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run the module, in this process if that makes no difference but in speed."""
        if not self._is_local(self.variables):
            return self._run_in_another_process(arguments)
        with self._as_a_local_module():
            return self.module.run(
                arguments,
                bool(self._task.check_mode),
                bool(self._task.diff),
                self.read_file,
                self._show_progress,
                self._mode(),
                HostEnvironment(**self._host_environment(arguments), show=self._show_plugin_output),
            )

    def arguments(self) -> dict[str, Any]:
        """Return the task's arguments as plain data."""
        arguments = {}
        for name, value in self._task.args.items():
            try:
                arguments[str(name)] = plain(value)
            except InputError as error:
                raise InputError(f"{name}: {error}.") from None
        return arguments if self.module.offline else {**arguments, **chosen_cluster(self.variables, self._templar)}

    def for_another_process(self, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        """Return the arguments with whatever only the controller can read filled in."""
        return arguments

    def read_file(self, path: Path) -> bytes:
        """Read a file on the controller, decrypting it if it is a vault."""
        return read_file(path, self._loader)

    def base_folder(self) -> str:
        """Where relative paths start: the playbook's folder, but for the collection's own playbooks the user's."""
        folder: str = self._loader.get_basedir()
        return (
            os.getcwd() if Path(folder).resolve().is_relative_to((COLLECTION_ROOT / "playbooks").resolve()) else folder
        )

    def _mode(self) -> Mode:
        is_controller = self.module.controller is not None
        return self.mode or Mode(in_reconcile=is_controller and "__reconcile_controller" in self.variables)

    def _show_progress(self, line: str) -> None:
        """It goes to stderr, so that a callback that prints JSON still gives a stream that can be parsed."""
        if not self._task.no_log:
            self._show(line)

    def _show_plugin_output(self, line: str) -> None:
        """Under no_log the user still learns why the task waits."""
        self._show("The credential plugin has printed a line, which no_log hides." if self._task.no_log else line)

    def _show(self, line: str) -> None:
        host = self.variables.get("inventory_hostname", "localhost")
        self._display.display(f"[{host}] {line}", stderr=True)

    def _host_environment(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of the HostEnvironment, as plain data. On another host, none would mean anything."""
        if self._connection.transport != "local" or self.module.offline:
            return {}
        fields: dict[str, Any] = {}
        # Another user must not share this one's credentials, and a background task may outlive the run's folder.
        if not self._connection.become and not self._task.async_val:
            fields.update(run_folder=constants.DEFAULT_LOCAL_TMP, terminal=None if self._task.no_log else _TERMINAL)
        if (paths := arguments.get("kubeconfig")) and isinstance(paths, str):
            folders = [self.base_folder(), *users_folders([*self._task.get_search_path(), self._loader.get_basedir()])]
            fields.update(kubeconfig_folders=folders, decrypted=decrypted_kubeconfigs(paths, folders, self._loader))
        return fields

    def _is_local(self, task_vars: Mapping[str, Any]) -> bool:
        """Whether the module would run on this machine, as this user, with these libraries, and in the foreground."""
        if self._connection.transport != "local" or self._connection.become or self._task.async_val:
            return False
        if self._task.delegate_to:
            task_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
        chosen = task_vars.get("ansible_python_interpreter") or constants.config.get_config_value("INTERPRETER_PYTHON")
        if chosen == "{{ ansible_playbook_python }}":  # The playbooks say this, and a template is slow to compile.
            chosen = task_vars.get("ansible_playbook_python", chosen)
        interpreter = str(self._templar.template(chosen))
        is_ours = interpreter == sys.executable or interpreter.startswith("auto")
        return is_ours and importlib.util.find_spec("kubernetes") is not None

    @contextmanager
    def _as_a_local_module(self) -> Iterator[None]:
        """Take on the task's `environment` and working folder. This is a forked worker, so no other task sees it."""
        variables: dict[str, Any] = {}
        self._compute_environment_string(variables)
        replaced = {str(name): os.environ.get(str(name)) for name in variables}
        folder = os.getcwd()
        os.environ.update({str(name): str(value) for name, value in variables.items()})
        os.chdir(self.base_folder())
        try:
            yield
        finally:
            os.chdir(folder)
            for name, value in replaced.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value

    def _run_in_another_process(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self.module.validated(arguments)
        warnings: list[str] = []
        arguments = self.for_another_process(dict(arguments), warnings)
        arguments = _sealed(self.module, arguments, self._mode(), self._host_environment(arguments))
        is_async = self._task.async_val and not self._connection.has_native_async
        # A local module starts in the loader's folder, and relative paths must mean the same there as in-process.
        playbook_folder = self._loader.get_basedir()
        self._loader.set_basedir(self.base_folder())
        try:
            result: dict[str, Any] = self._execute_module(
                module_args=arguments, task_vars=self.variables, wrap_async=is_async
            )
        finally:
            self._loader.set_basedir(playbook_folder)
            if not is_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return {**result, "warnings": [*warnings, *result.get("warnings", [])]} if warnings else result


def _sealed(module: Module, arguments: dict[str, Any], mode: Mode, host_environment: dict[str, Any]) -> dict[str, Any]:
    """Move what may be secret into `sealed`, which Ansible never logs. It would mask every word of a no_log structure.

    Internal options go there too. So do nulls, since AnsibleModule cannot tell them from options that were left out.
    """
    always_sealed = (*_SENSITIVE, *module.internal_options)
    sealed = {
        name: value
        for name, value in arguments.items()
        if name in always_sealed or any(null_paths({name: value}, module.options)) or holds_content(value)
    }
    if mode != ON_ITS_OWN:
        sealed[SEALED_MODE] = mode
    if host_environment:
        sealed[SEALED_HOST_ENVIRONMENT] = host_environment
    if not sealed:
        return arguments
    stand_ins = {
        name: {} if option["type"] == "dict" else HIDDEN
        for name, option in module.options.items()
        if name in sealed and option.get("required")
    }
    rest = {name: value for name, value in arguments.items() if name not in sealed}
    return {**rest, **stand_ins, "sealed": json.dumps(sealed, separators=(",", ":"))}
