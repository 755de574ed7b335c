"""What every module shares: one way to check its options, to connect, to run, and to fail."""

from __future__ import annotations

import gc
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.validation import check_type_dict

from ._base.data import is_object_name
from ._base.errors import InputError, SteadyStateError
from ._base.quick_dataclass import dataclass
from ._base.redaction import DOCUMENT_OPTIONS, Redactor
from ._cluster.errors import KindNotServed
from ._cluster.host_environment import HostEnvironment
from ._cluster.namespaces import NamespaceTrackingCluster, missing_namespace_warning
from ._cluster.settings import connection_variables, resolve
from ._controller.context import Context
from ._controller.controller import Arguments, Controller
from ._engine import Report
from ._options import CONNECTION_OPTIONS, OFFLINE_MODULES, OPTIONS

if TYPE_CHECKING:
    from ._base.documents import ReadFile

_RATE_FILE = "steadystate-rate"  # in the run's folder, where its tasks hand on each server's rate limiter
SEEN_NAMESPACES = "seen_namespaces"  # a key of a controller's result under reconcile
SEALED_MODE = "_mode"  # the key under which `sealed` carries the Mode to a module in another process
SEALED_HOST_ENVIRONMENT = "_host_environment"  # and the fields of the HostEnvironment, apart from `show`
# What action plugins pass to their modules. No playbook sets these, so no documentation or message offers them.
_INTERNAL_OPTIONS: dict[str, dict[str, Any]] = {
    "converge": {
        "contents": {"type": "dict"},  # by path, the files that were rendered or decrypted
        "src_gaps": {"type": "list", "elements": "str", "default": []},  # what in `src` gave no object
        "predictions": {"type": "str"},  # in check mode, what earlier tasks would have changed
        "turn": {"type": "str"},  # which step of the task to run
        "tells_action": {"type": "bool"},
    },
    "fleet_report": {"contents": {"type": "list", "elements": "dict", "default": []}},  # each host's results
    "reconcile_report": {"version": {"type": "str", "default": ""}},  # the collection's
}


class Mode(NamedTuple):
    """What the role reconcile asks of a controller's module."""

    settings_only: bool = False  # check the options, make no request, and return the controller's namespaces
    in_reconcile: bool = False  # say where objects were seen, since reconcile asks about the other namespaces once


ON_ITS_OWN = Mode()
_NO_HOST_ENVIRONMENT = HostEnvironment()


class Task:
    """One run of a module."""

    def __init__(
        self, check_mode: bool, diff: bool, read_file: ReadFile, mode: Mode, host_environment: HostEnvironment
    ) -> None:
        self.params: dict[str, Any] = {}
        self.given_as_null: set[str] = set()  # paths; in `params` these look like options that were left out
        self.check_mode = check_mode
        self.mode = mode
        self.report = Report(with_diff=diff)
        self.extra_results: dict[str, Any] = {}
        self.namespaces: Sequence[str] = ()  # a controller's
        self.read_file = read_file
        self._host_environment = host_environment
        self._rate_file: Path | None = None
        self._cluster: NamespaceTrackingCluster | None = None

    @property
    def cluster(self) -> NamespaceTrackingCluster:
        """The connection is made on first use, so that bad options are reported before bad credentials."""
        if self._cluster is None:
            settings = resolve(self.params, os.environ, self._host_environment)
            self._cluster = NamespaceTrackingCluster(settings, self.report.warn)
            if (limiter := self._cluster.transport.limiter) and (folder := self._host_environment.run_folder):
                server = hashlib.sha256(str(settings.context.cluster["server"]).encode()).hexdigest()
                self._rate_file = Path(folder, f"{_RATE_FILE}-{server}")
                with suppress(OSError, ValueError):
                    limiter.full_at = float(self._rate_file.read_text(encoding="utf-8"))
        return self._cluster

    def warn_about_missing_namespaces(self, names: Iterable[str]) -> list[str]:
        """Call it after the work, when it is known which namespaces gave nothing. It returns those that are missing."""
        names = list(names)
        missing = self.cluster.missing_namespaces(names) if names and not self.mode.in_reconcile else []
        for name in missing:
            self.report.warn(missing_namespace_warning(name))
        return missing

    def seen_namespaces(self) -> dict[str, list[str]]:
        if self._cluster is None or not self.mode.in_reconcile:
            return {}
        return {SEEN_NAMESPACES: sorted(self._cluster.seen_namespaces.intersection(self.namespaces))}

    def close(self) -> dict[str, int]:
        """Return the count of requests."""
        if self._cluster is None:
            return {"reads": 0, "writes": 0, "dry_runs": 0, "retries": 0}
        self._cluster.close()
        if (limiter := self._cluster.transport.limiter) and limiter.full_at and self._rate_file:
            with suppress(OSError):
                self._rate_file.write_text(str(limiter.full_at), encoding="utf-8")
        return self._cluster.transport.counts


class _ModuleWithSealedArguments(AnsibleModule):  # type: ignore[misc]
    """Takes `sealed` out of the arguments before Ansible checks, logs or returns them, so it is no option."""

    sealed = "{}"

    def _load_params(self) -> None:
        super()._load_params()
        self.sealed = self.params.pop("sealed", self.sealed)


@dataclass(frozen=True)
class Module:
    """A module's name and its work. The action plugin runs it in-process, or has Ansible run `main`.

    `work` records what it does in `task.report`, returns any further result keys, and raises SteadyStateError to fail.
    """

    name: str
    work: Callable[[Task], Mapping[str, Any] | None]
    read_only: bool = False  # its result has no `summary` and no `changes`
    controller: Controller[Any] | None = None

    @classmethod
    def of_controller(cls, name: str, controller: Controller[Any]) -> Module:
        return cls(name, partial(_run_controller, controller), controller=controller)

    @property
    def options(self) -> Mapping[str, Any]:
        """Its own options, as its documentation declares them."""
        return OPTIONS[self.name]

    @property
    def internal_options(self) -> Mapping[str, Any]:
        return _INTERNAL_OPTIONS.get(self.name, {})

    @property
    def offline(self) -> bool:
        """Whether it needs no cluster, and so has no connection options."""
        return self.name in OFFLINE_MODULES

    @property
    def argument_spec(self) -> dict[str, Any]:
        """Ansible writes the defaults of suboptions into the default of their parent, so it gets a copy."""
        own = {
            name: {**spec, "default": {}} if spec.get("default") == {} else spec for name, spec in self.options.items()
        }
        return {**({} if self.offline else CONNECTION_OPTIONS), **own}

    def validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        internal = {name: value for name, value in arguments.items() if name in self.internal_options}
        public = {name: value for name, value in arguments.items() if name not in internal}
        advice = self.controller.advice if self.controller else {}
        if foreign := [f"{name} is not an option of {self.name}. {advice[name]}" for name in public if name in advice]:
            raise InputError(" ".join(foreign))
        return {**_validated(self.argument_spec, public), **_validated(self.internal_options, internal)}

    def run(
        self,
        arguments: Mapping[str, Any],
        check_mode: bool = False,
        diff: bool = False,
        read_file: ReadFile = Path.read_bytes,
        progress: Callable[[str], None] = lambda line: None,
        mode: Mode = ON_ITS_OWN,
        host_environment: HostEnvironment = _NO_HOST_ENVIRONMENT,
    ) -> dict[str, Any]:
        """Return Ansible's result. A failure is a result too, and keeps what was done before it."""
        started = time.monotonic()
        task = Task(check_mode, diff, read_file, mode, host_environment)
        task.report.show = progress
        try:
            outcome = self._outcome(task, arguments)
        finally:
            api = task.close()
        result = task.report.as_result()
        if self.read_only:
            del result["summary"], result["changes"]
        if "msg" in result and "msg" in outcome:
            outcome["msg"] = f"{result['msg']}\n{outcome['msg']}"
        if warnings := task.report.warnings:
            result["warnings"] = warnings
        costs = {} if self.offline else {"api": api, "seconds": round(time.monotonic() - started, 3)}
        return redacted_result(
            {**result, **costs, **task.seen_namespaces(), **task.extra_results, **outcome}, arguments
        )

    def main(self) -> None:
        """Run as a process of its own. Arguments that may be secret come in `sealed`, which Ansible does not log."""
        module = _ModuleWithSealedArguments(self.argument_spec, supports_check_mode=True)
        given = _without_nulls(module.params, self.argument_spec)
        arguments = {**given, **json.loads(module.sealed)}
        mode = Mode(*arguments.pop(SEALED_MODE, ()))
        host_environment = HostEnvironment(**arguments.pop(SEALED_HOST_ENVIRONMENT, {}))
        if host_environment.terminal:
            host_environment = replace(host_environment, show=partial(_show_on_terminal, host_environment.terminal))
        result = self.run(arguments, module.check_mode, module._diff, mode=mode, host_environment=host_environment)
        for warning in result.pop("warnings", []):
            module.warn(warning)
        (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)

    def _outcome(self, task: Task, arguments: Mapping[str, Any]) -> dict[str, Any]:
        # Manifests are many small objects with no cycles, which Python's collector would walk again and again.
        gc.disable()
        try:
            task.params = self.validated(arguments)
            task.given_as_null = set(null_paths(arguments, self.argument_spec))
            return dict(self.work(task) or {})
        except SteadyStateError as error:
            is_skipped = isinstance(error, KindNotServed) and task.params.get("missing_crds") == "skip"
            return {"skipped" if is_skipped else "failed": True, "reason": str(error.reason), "msg": str(error)}
        except OSError as error:
            # Content that was given as a path is too long for the system, and a traceback would quote it.
            return {"failed": True, "reason": str(SteadyStateError.reason), "msg": f"{error}."}
        finally:
            gc.enable()


def _validated(spec: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    outcome = ArgumentSpecValidator(spec).validate(dict(arguments))
    if outcome.error_messages:
        prefix = "Unsupported parameters: " if outcome.unsupported_parameters else ""
        raise InputError(prefix + outcome.errors.msg)
    params: dict[str, Any] = outcome.validated_parameters
    return params


def null_paths(arguments: Mapping[str, Any], spec: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield the path of each option or suboption that is null, as in rules[0].match.name. They must be valid.

    A suboption that is a mapping, such as labels, has its keys looked at too.
    """
    for name, value in arguments.items():
        option = spec.get(name, {})
        if value is None:
            yield f"{prefix}{name}"
        elif "options" in option or (prefix and option.get("type") == "dict"):
            is_list = option["type"] == "list"
            for index, entry in enumerate(value if isinstance(value, list) else [value]):
                path = f"{prefix}{name}[{index}]." if is_list else f"{prefix}{name}."
                with suppress(TypeError):  # Ansible also takes a mapping as text, in JSON or as key=value.
                    yield from null_paths(check_type_dict(entry), option.get("options", {}), path)


def _without_nulls(params: Any, spec: Mapping[str, Any] | None) -> Any:
    """Undo AnsibleModule's filling in of what was left out. An option with a null of the user's comes in `sealed`."""
    if spec is None:
        return params
    if isinstance(params, list):
        return [_without_nulls(entry, spec) for entry in params]
    return {
        name: _without_nulls(value, spec[name].get("options"))
        for name, value in params.items()
        if value is not None and name in spec
    }


def _show_on_terminal(terminal: str, line: str) -> None:
    """Ansible reads a module's output only when the module has ended, which is too late for a prompt."""
    with suppress(OSError), open(os.open(terminal, os.O_WRONLY | os.O_NOCTTY), "wb") as device:
        device.write(f"{line}\n".encode())


def _run_controller(controller: Controller[Any], task: Task) -> Mapping[str, Any] | None:
    settings = controller.parse(Arguments(task.params, task.given_as_null, task.report.warn))
    if task.mode.settings_only:
        return {"namespaces": list(settings.namespaces)}
    task.namespaces = settings.namespaces
    given = (task.report, task.check_mode, settings.namespaces, task.read_file, os.environ)
    context = Context(lambda: task.cluster, *given, extra_results=task.extra_results)
    result = controller.run(context, settings)
    if controller.finds_input_in_namespaces and task.params.get("state") != "absent":
        task.warn_about_missing_namespaces(settings.namespaces)
    return result


def redacted_result(result: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the result with errors and warnings that quote no argument or variable that could be content."""
    options = {name: value for name, value in arguments.items() if name not in DOCUMENT_OPTIONS}
    # A manifest's name is the one part of a document that every message about it has.
    names = [row["name"] for row in result.get("changes", []) if "reason" in row and not is_object_name(row["name"])]
    redact = Redactor(options, connection_variables(os.environ), *names)

    def redacted_row(row: Mapping[str, Any]) -> Mapping[str, Any]:
        if "reason" not in row:
            return row
        return {**row, **{key: redact(row[key]) for key in ("name", "msg") if row.get(key)}}

    redacted = dict(result)
    if "msg" in result:
        redacted["msg"] = redact(result["msg"])
    if "warnings" in result:
        redacted["warnings"] = [redact(warning) for warning in result["warnings"]]
    if "changes" in result:
        redacted["changes"] = [redacted_row(row) for row in result["changes"]]
    return redacted
