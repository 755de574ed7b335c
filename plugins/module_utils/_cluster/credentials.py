"""Turns a kubeconfig's user into an Authorization header and a client certificate.

Most users need neither a credential plugin nor an auth-provider, so those are imported only when they are used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from .._base.errors import MissingLibrary
from .._base.quick_dataclass import dataclass
from .._base.redaction import could_be_content, shown
from .errors import ConfigError
from .file_fields import file_or_data, read_file
from .settings import Settings
from .urls import basic_authorization


@dataclass(frozen=True)
class Credentials:
    authorization: str | None = field(repr=False)
    certificate: bytes | None = field(repr=False)  # with its key, as PEM
    is_issued: bool = field(default=False, compare=False)  # by a plugin or an auth-provider, and not read from a file
    expires_at: float = field(default=math.inf, compare=False)
    # Keeps the later tasks of the run from using them.
    discard: Callable[[], None] = field(default=lambda: None, compare=False, repr=False)


def obtain(settings: Settings, warn: Callable[[str], None]) -> Credentials:
    """Read the credentials afresh, so that a second call sees a rotated token."""
    user = settings.context.user
    token = _own_token(user)
    cert = file_or_data(user, "client-certificate")
    key = file_or_data(user, "client-key")
    certificate = b"\n".join([cert, key or b""]) if cert else None
    if token:
        return Credentials(_bearer(token), certificate)
    basic = basic_authorization(user["username"], user.get("password", "")) if user.get("username") else None
    if user.get("exec"):
        return _from_plugin(settings, Credentials(basic, certificate, is_issued=True), warn)
    if user.get("auth-provider"):
        return _from_auth_provider(settings, certificate)
    return Credentials(basic, certificate)


def _own_token(user: Mapping[str, Any]) -> Any:
    """The token file wins. As under kubectl, `token` stands in for a file that is missing or empty."""
    if not user.get("tokenFile"):
        return user.get("token")
    try:
        return read_file(user["tokenFile"], "token file").decode(errors="replace").strip() or user.get("token")
    except ConfigError:
        if not user.get("token") or could_be_content(user["tokenFile"]):
            raise
        return user["token"]


def _bearer(token: Any) -> str:
    token = str(token).strip()
    token = token[7:] if token.lower().startswith("bearer ") else token
    if not (token.isascii() and token.isprintable()):
        raise ConfigError("The token holds a line break or another character that a header cannot carry.")
    return f"Bearer {token}"


def _from_plugin(settings: Settings, own: Credentials, warn: Callable[[str], None]) -> Credentials:
    from .credential_cache import CredentialCache
    from .exec_plugin import ExecPlugin

    plugin = ExecPlugin(settings)
    cache = CredentialCache(settings.host_environment.run_folder, plugin.inputs)
    try:
        issued = cache.get_or_issue(plugin.run)
    except ConfigError as error:
        # kubectl does not even start the plugin of a user who has a certificate or a password too.
        if not (own.authorization or own.certificate):
            raise
        warn(f"The user's own certificate or password is used instead of its plugin. {error}")
        return own
    return Credentials(
        _bearer(issued.token) if issued.token else own.authorization,
        issued.certificate.encode() or own.certificate,
        is_issued=True,
        expires_at=issued.expires_at,
        discard=lambda: cache.discard(issued),
    )


def _from_auth_provider(settings: Settings, certificate: bytes | None) -> Credentials:
    provider = settings.context.user["auth-provider"]
    if provider.get("name") != "oidc":
        return Credentials(_bearer(_ask_kubernetes_package(provider)), certificate, is_issued=True)
    from .oidc import current_id_token

    token, expires_at = current_id_token(settings)
    return Credentials(_bearer(token), certificate, is_issued=True, expires_at=expires_at)


def _ask_kubernetes_package(provider: Mapping[str, Any]) -> str:
    """Return the token of a provider that kubectl has dropped, such as gcp."""
    try:
        from kubernetes.client import Configuration
        from kubernetes.config.kube_config import KubeConfigLoader
    except ImportError:
        raise MissingLibrary("kubernetes") from None

    config = {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {"server": "http://unused.invalid"}}],
        "users": [{"name": "only", "user": {"auth-provider": provider}}],
    }
    configuration = Configuration()
    problem = f"The kubeconfig's auth-provider {shown(provider.get('name'))} gave no token. Log in again."
    try:
        KubeConfigLoader(config).load_and_set(configuration)
    except Exception:  # noqa: BLE001  # each provider has its own errors, which may quote a token
        raise ConfigError(problem) from None
    if not configuration.api_key:
        raise ConfigError(problem)
    return str(next(iter(configuration.api_key.values())))
