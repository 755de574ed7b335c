"""Asks a kubeconfig's credential plugin for a credential, in the protocol client.authentication.k8s.io.

The kubernetes package can do this too. But it is slow to import, sets no time limit, and keeps the plugin's stderr
back until the plugin ends, which one that waits for a login never does.
"""

from __future__ import annotations

import base64
import json
import math
import os
import re
import shutil
from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise
from typing import Any

from .._base.redaction import HIDDEN, could_be_content
from .credential_cache import IssuedCredential
from .errors import ConfigError
from .file_fields import file_or_data
from .kubeconfig import parse_yaml
from .plugin_process import PluginOutput, run_plugin, user_input
from .settings import Settings

_CLUSTER_FIELDS = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression")
_CLUSTER_EXTENSION = "client.authentication.k8s.io/exec"
_SECRET_NAME = re.compile("secret|token|passw|key", re.IGNORECASE)
_SHORTEST_SECRET = 6


class ExecPlugin:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._config = config = settings.context.user["exec"]
        for name in ("command", "apiVersion"):
            if not config.get(name):
                raise ConfigError(f"{settings.context.label}: the user's exec.{name} is missing.")
        command = str(config["command"])
        self._label = f"The kubeconfig's credential plugin {HIDDEN if could_be_content(command) else command}"
        # kubectl searches its own PATH, and not one that exec.env sets.
        program = shutil.which(command, path=settings.environ.get("PATH")) or command
        self._command = [program, *map(str, config.get("args") or [])]
        self._own_variables = {each["name"]: _text(each.get("value")) for each in config.get("env") or []}
        self._environ = {**settings.environ, **self._own_variables}
        self._cluster = _cluster_info(settings.context.cluster) if config.get("provideClusterInfo") else None

    @property
    def inputs(self) -> list[Any]:
        """Return all that the plugin is started with, and the server that its credential is for."""
        process = [self._command, sorted(self._environ.items()), os.getcwd(), os.getuid()]
        return [
            *process,
            str(self._config["apiVersion"]),
            repr(self._cluster),
            self._settings.context.cluster["server"],
        ]

    def run(self) -> IssuedCredential:
        output = self._start_and_wait()
        said = f" It said: {output.stderr}" if output.stderr else ""
        if output.exit_code is None:
            limit = f"{self._settings.credential_timeout:g} s"
            raise ConfigError(
                f"{self._label} did not finish within {limit}. Log in with kubectl, or raise credential_timeout.{said}"
            )
        if output.exit_code:
            raise ConfigError(f"{self._label} failed with exit code {output.exit_code}.{said}")
        try:
            return _parse_credential(output.stdout, self._config["apiVersion"])
        except _BadAnswer as error:
            raise ConfigError(f"{self._label} {error}.{said}") from None

    def _start_and_wait(self) -> PluginOutput:
        host_environment = self._settings.host_environment
        may_ask = self._config.get("interactiveMode") != "Never"
        with user_input(host_environment.terminal if may_ask else None) as stdin:
            spec = {"interactive": stdin is not None, **({"cluster": self._cluster} if self._cluster else {})}
            request = {"apiVersion": self._config["apiVersion"], "kind": "ExecCredential", "spec": spec}
            environ = {**self._environ, "KUBERNETES_EXEC_INFO": json.dumps(request, default=str)}
            timeout = self._settings.credential_timeout
            try:
                return run_plugin(self._command, environ, stdin, timeout, host_environment.show, self._secrets())
            except OSError as error:
                hint = self._config.get("installHint") if isinstance(error, FileNotFoundError) else None
                hint = hint if isinstance(hint, str) else ""
                raise ConfigError(f"{self._label} cannot be started: {error.strerror}. {hint}".strip()) from None
            except ValueError:
                raise ConfigError(f"{self._label} has a character in args or env that no process can take.") from None

    def _secrets(self) -> list[str]:
        """Return the values of the flags and variables that are named like secrets. A plugin's error may quote them."""
        arguments = self._command[1:]
        pairs = [*self._own_variables.items(), *(argument.partition("=")[::2] for argument in arguments)]
        pairs += [(flag, value) for flag, value in pairwise(arguments) if re.fullmatch("-[^=]+", flag)]
        return [value for name, value in pairs if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET]


class _BadAnswer(Exception):
    """Its text never quotes the answer, which may hold a credential."""


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _cluster_info(cluster: Mapping[str, Any]) -> dict[str, Any]:
    info = {name: cluster[name] for name in _CLUSTER_FIELDS if cluster.get(name)}
    if authority := file_or_data(cluster, "certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    extensions = cluster["extensions"] if isinstance(cluster.get("extensions"), list) else []
    ours = [each for each in extensions if isinstance(each, dict) and each.get("name") == _CLUSTER_EXTENSION]
    return {**info, "config": ours[0].get("extension") if ours else None}


def _parse_credential(stdout: bytes, api_version: str) -> IssuedCredential:
    try:
        answer = parse_yaml(stdout)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or not isinstance(answer.get("status"), dict):
        raise _BadAnswer("did not print an ExecCredential with a status")
    if answer.get("apiVersion") != api_version:
        raise _BadAnswer("answered in another apiVersion than the kubeconfig's exec.apiVersion")
    status = answer["status"]
    token, cert, key = (str(status.get(name) or "") for name in ("token", "clientCertificateData", "clientKeyData"))
    if not token and not cert:
        raise _BadAnswer("gave neither a token nor a certificate")
    return IssuedCredential(token, f"{cert}\n{key}" if cert else "", _expiry(status.get("expirationTimestamp")))


def _expiry(timestamp: Any) -> float:
    """A credential with no readable time is used until the server refuses it."""
    try:
        return datetime.fromisoformat(str(timestamp)).timestamp()
    except ValueError:
        return math.inf
