"""What every module shares: the connection options, one way to run, and one way to fail."""

from __future__ import annotations

import gc
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ._cluster.client import connect
from ._cluster.errors import KindNotServed
from ._cluster.namespaces import NamespaceTrackingCluster, missing_namespace_warning
from ._cluster.settings import connection_variables, resolve
from ._converge.load.sources import ReadFile
from ._converge.report.report import Report
from ._data import is_object_name
from ._errors import InputError, SteadyStateError
from ._redaction import DOCUMENT_OPTIONS, Redactor

CONNECTION_OPTIONS: dict[str, Any] = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "proxy": {"type": "str"},
    "no_proxy": {"type": "str"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": {"type": "list", "elements": "str"},
    "qps": {"type": "float"},
    "burst": {"type": "int"},
    "request_timeout": {"type": "float"},
}
SEALED_OPTION: dict[str, Any] = {"sealed": {"type": "str", "no_log": True}}
MISSING_CRDS_OPTION: dict[str, Any] = {"missing_crds": {"type": "str", "choices": ["fail", "skip"], "default": "fail"}}

# Set by the reconcile role for its first pass: stop, successfully, where the first request would be made.
CHECK_SETTINGS_ONLY = "STEADYSTATE_CHECK_SETTINGS_ONLY"
SETTINGS_ONLY = "settings_only"  # marks the result of that pass
# Set by the action plugin: where the tasks of one run hand each other the rate limiter's state.
RATE_FILE = "STEADYSTATE_RATE_FILE"
# Set by the reconcile role, which asks about namespaces once, after all its controllers: only say where objects were.
REPORT_SEEN_NAMESPACES = "STEADYSTATE_REPORT_SEEN_NAMESPACES"
SEEN_NAMESPACES = "seen_namespaces"  # the key of the result that says so


class _SettingsAreFine(Exception):
    pass


class Task:
    """One run of a module. Check every option before the first use of `cluster`."""

    def __init__(self, check_mode: bool, diff: bool, read_file: ReadFile) -> None:
        self.params: dict[str, Any] = {}
        self.given_as_null: set[str] = set()  # in `params` these look like options that were left out
        self.check_mode = check_mode
        self.report = Report(with_diff=diff)
        self.read_file = read_file
        self._cluster: NamespaceTrackingCluster | None = None

    @property
    def cluster(self) -> NamespaceTrackingCluster:
        if self._cluster is None:
            self.options_are_checked()
            self._cluster = NamespaceTrackingCluster(resolve(self.params, os.environ), self.report.warn)
            if (limiter := self._cluster.transport.limiter) and os.environ.get(RATE_FILE):
                with suppress(OSError, ValueError):
                    limiter.full_at = float(Path(os.environ[RATE_FILE]).read_text(encoding="utf-8"))
        return self._cluster

    def options_are_checked(self) -> None:
        """End the first pass. Call it ahead of work that needs no cluster, but is too slow to do twice."""
        if os.environ.get(CHECK_SETTINGS_ONLY):
            connect(self.params, self.report.warn)
            raise _SettingsAreFine

    def warn_about_missing_namespaces(self, names: Iterable[str]) -> None:
        """Call it after the work, when it is known which namespaces gave nothing."""
        if not os.environ.get(REPORT_SEEN_NAMESPACES):
            for name in self.cluster.missing_namespaces(names):
                self.report.warn(missing_namespace_warning(name))

    def seen_namespaces(self) -> dict[str, list[str]]:
        """Return the part of the result that the reconcile role asks for."""
        if self._cluster is None or not os.environ.get(REPORT_SEEN_NAMESPACES):
            return {}
        return {SEEN_NAMESPACES: sorted(self._cluster.seen_namespaces)}

    def close(self) -> dict[str, int]:
        """Return the count of requests."""
        if self._cluster is None:
            return {"reads": 0, "writes": 0, "dry_runs": 0, "retries": 0}
        self._cluster.close()
        if (limiter := self._cluster.transport.limiter) and limiter.full_at and os.environ.get(RATE_FILE):
            with suppress(OSError):
                Path(os.environ[RATE_FILE]).write_text(str(limiter.full_at), encoding="utf-8")
        return self._cluster.transport.counts


@dataclass(frozen=True)
class Module:
    """A module's options and its work. The action plugin runs it in-process, or has Ansible run `main`.

    `work` records what it does in `task.report`, returns any further result keys, and raises SteadyStateError to fail.
    """

    options: Mapping[str, Any]
    work: Callable[[Task], Mapping[str, Any] | None]
    read_only: bool = False
    offline: bool = False  # it needs no cluster, and has no connection options
    constraints: Mapping[str, Any] = field(default_factory=dict)  # required_if and its kin

    @property
    def argument_spec(self) -> dict[str, Any]:
        return {**({} if self.offline else CONNECTION_OPTIONS), **SEALED_OPTION, **self.options}

    def validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        outcome = ArgumentSpecValidator(self.argument_spec, **self.constraints).validate(dict(arguments))
        if outcome.error_messages:
            prefix = "Unsupported parameters: " if outcome.unsupported_parameters else ""
            raise InputError(prefix + outcome.errors.msg)
        params: dict[str, Any] = outcome.validated_parameters
        return params

    def run(
        self,
        arguments: Mapping[str, Any],
        check_mode: bool = False,
        diff: bool = False,
        read_file: ReadFile = Path.read_bytes,
        progress: Callable[[str], None] = lambda line: None,
    ) -> dict[str, Any]:
        """Return Ansible's result. A failure is a result too, and keeps what was done before it."""
        task, started = Task(check_mode, diff, read_file), time.monotonic()
        task.report.progress = progress
        # Manifests are many small objects with no cycles, and the collector would walk them again and again.
        gc.disable()
        try:
            task.params = self.validated(arguments)
            task.given_as_null = {name for name, value in arguments.items() if value is None}
            outcome = dict(self.work(task) or {})
        except _SettingsAreFine:
            return {"changed": False, SETTINGS_ONLY: True}
        except SteadyStateError as error:
            is_skipped = isinstance(error, KindNotServed) and task.params.get("missing_crds") == "skip"
            outcome = {"skipped" if is_skipped else "failed": True, "reason": error.reason, "msg": str(error)}
        except OSError as error:
            # A traceback would quote the path, which is too long for the system if it is content.
            outcome = {"failed": True, "reason": SteadyStateError.reason, "msg": f"{error}."}
        finally:
            gc.enable()
            api = task.close()
        result = task.report.as_result()
        if self.read_only:
            del result["summary"], result["changes"]
        if "msg" in result and "msg" in outcome:
            outcome["msg"] = f"{result['msg']}\n{outcome['msg']}"
        if warnings := task.report.warnings:
            result["warnings"] = warnings
        costs = {} if self.offline else {"api": api, "seconds": round(time.monotonic() - started, 3)}
        return redacted_result({**result, **costs, **task.seen_namespaces(), **outcome}, arguments)

    def main(self) -> None:
        """Run as a process of its own. Arguments that may be secret come in `sealed`, which Ansible does not log."""
        module = AnsibleModule(self.argument_spec, supports_check_mode=True)
        given = {
            name: value for name, value in module.params.items() if value is not None and name in self.argument_spec
        }
        arguments = {**given, **json.loads(given.get("sealed", "{}"))}
        result = self.run(arguments, module.check_mode, module._diff)
        for warning in result.pop("warnings", []):
            module.warn(warning)
        (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


def redacted_result(result: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the result with errors and warnings that quote no argument or variable that could be content."""
    options = {name: value for name, value in arguments.items() if name not in (*DOCUMENT_OPTIONS, "sealed")}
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
