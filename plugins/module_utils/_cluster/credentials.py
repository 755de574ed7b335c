"""Turns a kubeconfig's user and cluster into an Authorization header and a TLS context."""

from __future__ import annotations

import base64
import inspect
import os
import ssl
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._errors import MissingLibrary
from .._redaction import HIDDEN, could_be_content
from .errors import ConfigError
from .kubeconfig import Context


@dataclass(frozen=True)
class Credentials:
    authorization: str | None = field(repr=False)
    certificate: bytes | None = field(repr=False)  # with its key, as PEM


def obtain(context: Context) -> Credentials:
    """Read the credentials afresh, so that a second call sees a rotated token."""
    user = context.user
    token = (
        _read(user["tokenFile"], "token file").decode(errors="replace") if user.get("tokenFile") else user.get("token")
    )
    cert = _file_or_data(user, "client-certificate")
    key = _file_or_data(user, "client-key")
    if not token and user.get("exec"):
        status = _run_exec_plugin(context)
        token = status.get("token")
        if status.get("clientCertificateData"):
            cert = status["clientCertificateData"].encode()
            key = status.get("clientKeyData", "").encode()
    elif not token and user.get("auth-provider"):
        token = _ask_auth_provider(context)
    return Credentials(_authorization(token, user), b"\n".join([cert, key or b""]) if cert else None)


def tls_context(cluster: dict[str, Any], certificate: bytes | None) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if cluster.get("insecure-skip-tls-verify"):
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    elif authority := _file_or_data(cluster, "certificate-authority"):
        try:
            tls.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise ConfigError("The cluster's certificate authority (ca_cert) holds no PEM certificate.") from None
    else:
        tls.load_default_certs()
    if certificate:
        with tempfile.NamedTemporaryFile() as file:  # The ssl module can load keys only from files.
            file.write(certificate)
            file.flush()
            try:
                tls.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise ConfigError("client_cert and client_key are not a matching, unencrypted PEM pair.") from None
    return tls


def _authorization(token: Any, user: dict[str, Any]) -> str | None:
    if token:
        token = str(token).strip()
        token = token[7:] if token.lower().startswith("bearer ") else token
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("The token holds a line break or another character that a header cannot carry.")
        return f"Bearer {token}"
    if user.get("username"):
        return "Basic " + base64.b64encode(f"{user['username']}:{user.get('password', '')}".encode()).decode()
    return None


def _file_or_data(section: dict[str, Any], name: str) -> bytes | None:
    if data := section.get(f"{name}-data"):
        try:
            return base64.b64decode(data)
        except (ValueError, TypeError):
            raise ConfigError(f"The kubeconfig's {name}-data is not base64.") from None
    return _read(section[name], name) if section.get(name) else None


def _read(path: str, what: str) -> bytes:
    if could_be_content(path):
        raise ConfigError(f"The {what} must be the path of a file, not its content.")
    file = Path(os.path.expanduser(path)).absolute()
    try:
        return file.read_bytes()
    except OSError as error:
        raise ConfigError(f"The {what} {file} cannot be read: {error.strerror}.") from None


def _run_exec_plugin(context: Context) -> dict[str, Any]:
    """Run the exec credential plugin. The kubernetes package's loader would only log a failure, so it is bypassed."""
    try:
        from kubernetes.config import ConfigException
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode
    except ImportError:
        raise MissingLibrary("kubernetes") from None

    command = str(context.user["exec"].get("command"))
    plugin = f"The kubeconfig's credential plugin {HIDDEN if could_be_content(command) else command}"
    takes_cluster = "cluster" in inspect.signature(ExecProvider).parameters  # not in kubernetes 31
    cluster = [ConfigNode("cluster", context.cluster)] if takes_cluster else []
    try:
        status = ExecProvider(ConfigNode("exec", context.user["exec"]), None, *cluster).run()
    except OSError as error:
        raise ConfigError(f"{plugin} failed: {error.strerror}.") from None
    except (ConfigException, TypeError) as error:
        raise ConfigError(f"{plugin} failed: {error}") from None
    if not isinstance(status, dict) or not (status.get("token") or status.get("clientCertificateData")):
        raise ConfigError(f"{plugin} gave neither a token nor a certificate.")
    return status


def _ask_auth_provider(context: Context) -> str:
    try:
        from kubernetes.client import Configuration
        from kubernetes.config.kube_config import KubeConfigLoader
    except ImportError:
        raise MissingLibrary("kubernetes") from None

    provider = context.user["auth-provider"]
    config = {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {"server": "http://unused.invalid"}}],
        "users": [{"name": "only", "user": {"auth-provider": provider}}],
    }
    configuration = Configuration()
    problem = f"The kubeconfig's auth-provider {provider.get('name')} gave no token. Log in again."
    try:
        KubeConfigLoader(config).load_and_set(configuration)
    except Exception:  # noqa: BLE001  # each provider has its own errors, which may quote a token
        raise ConfigError(problem) from None
    if not configuration.api_key:
        raise ConfigError(problem)
    return str(next(iter(configuration.api_key.values())))
