"""A pool of authenticated connections to one server."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from .._base.errors import MissingLibrary
from .credentials import Credentials, obtain
from .file_fields import file_or_data
from .pools import open_pool, proxy_for
from .renewal import CurrentCredentials
from .settings import Settings
from .tls import TlsConfig
from .urls import basic_authorization, is_same_server, login_of, origin, parse_url

try:
    import urllib3
except ImportError:
    urllib3 = None  # type: ignore[assignment]

MAX_CONNECTIONS = 64
_CONNECT_TIMEOUT = 10.0
_MOST_REDIRECTS = 10


class Endpoint:
    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        if urllib3 is None:
            raise MissingLibrary("urllib3, which comes with kubernetes,")
        cluster = settings.context.cluster
        self._settings = settings
        self._address = parse_url(str(cluster["server"]), "host", "https")
        self.url = origin(self._address) + self._address.path.rstrip("/")
        no_proxy = "" if settings.always_uses_proxy else settings.no_proxy
        self._proxy = proxy_for(self._address, cluster.get("proxy-url"), no_proxy, settings.proxies)
        self.proxy_url = origin(self._proxy) if self._proxy else None
        self._headers = _impersonation_headers(settings.context.user)
        self._headers["Accept-Encoding"] = "identity" if cluster.get("disable-compression") else "gzip"
        self._tls = _tls_config(cluster) if self._address.scheme == "https" else TlsConfig()
        login = login_of(self._address)
        self.credentials = CurrentCredentials(
            lambda: obtain(settings, warn), self._open_pool, basic_authorization(*login) if login else None
        )

    def send(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: Mapping[str, str],
        credentials: Credentials,
        timeout: float,
    ) -> Any:
        """Make one try, with the redirects that stay on this server. The answer's body is not read yet."""
        limits = urllib3.Timeout(connect=min(self._settings.timeout, _CONNECT_TIMEOUT), read=timeout)
        authorization = {"Authorization": credentials.authorization} if credentials.authorization else {}
        url = self.url + target
        redirects = 0
        while True:
            # Not `request`, which would merge repeated headers.
            response = self._pool.request_encode_url(
                method,
                url,
                body=body,
                headers={**headers, **self._headers, **authorization},
                timeout=limits,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            next_url = self._redirect_to_follow(method, url, response)
            if next_url is None or redirects == _MOST_REDIRECTS:
                return response
            response.drain_conn()
            url = next_url
            redirects += 1

    def as_kubeconfig(self) -> dict[str, Any]:
        """Return this connection for another program, with the current credentials, so that no plugin runs again."""
        given = self._settings.context
        credentials = self.credentials.get()
        scheme, space, secret = (credentials.authorization or "").partition(" ")
        user = {
            name: given.user[name] for name in ("as", "as-uid", "as-groups", "as-user-extra") if given.user.get(name)
        }
        if scheme == "Basic":
            user["username"], colon, user["password"] = base64.b64decode(secret).decode().partition(":")
        elif secret:
            user["token"] = secret
        if credentials.certificate:  # Each field's reader finds its own blocks in the one PEM text.
            user["client-certificate-data"] = user["client-key-data"] = base64.b64encode(
                credentials.certificate
            ).decode()
        is_insecure = bool(given.cluster.get("insecure-skip-tls-verify"))
        authority = None if is_insecure else file_or_data(given.cluster, "certificate-authority")
        cluster = {
            "server": self.url,
            "insecure-skip-tls-verify": is_insecure,
            "certificate-authority-data": base64.b64encode(authority or b"").decode(),
            "tls-server-name": given.cluster.get("tls-server-name"),
            "proxy-url": self._proxy.geturl() if self._proxy else None,
        }
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": {name: value for name, value in cluster.items() if value}}],
            "users": [{"name": "only", "user": user}],
        }

    def close(self) -> None:
        self._pool.clear()

    def _redirect_to_follow(self, method: str, url: str, response: Any) -> str | None:
        location = response.get_redirect_location()
        # The other codes turn a write into a GET, whose answer would pass for the write's.
        if not location or (method != "GET" and response.status not in (307, 308)):
            return None
        try:
            target = urlsplit(urljoin(url, location))
            is_ours = is_same_server(target, self._address)
        except ValueError:
            return None
        return origin(self._address) + target._replace(scheme="", netloc="", fragment="").geturl() if is_ours else None

    def _open_pool(self, certificate: bytes | None) -> None:
        self._pool = open_pool(self._address, replace(self._tls, certificate=certificate), self._proxy, MAX_CONNECTIONS)


def _tls_config(cluster: Mapping[str, Any]) -> TlsConfig:
    insecure = bool(cluster.get("insecure-skip-tls-verify"))
    authority = None if insecure else file_or_data(cluster, "certificate-authority")
    field = "The cluster's certificate authority (ca_cert)"
    return TlsConfig(authority, field, insecure, cluster.get("tls-server-name"))


def _impersonation_headers(user: Mapping[str, Any]) -> dict[str, Any]:
    pairs = [("User", user.get("as")), ("Uid", user.get("as-uid"))]
    pairs += [("Group", group) for group in user.get("as-groups") or []]
    if user.get("as"):
        for key, values in (user.get("as-user-extra") or {}).items():
            name = f"Extra-{quote(str(key), safe='')}"
            pairs += [(name, value) for value in (values if isinstance(values, list) else [values])]
    return {_RepeatedHeader(f"Impersonate-{name}"): str(value).encode() for name, value in pairs if value}


class _RepeatedHeader(str):
    """A header name that a dict keeps apart from its twins: the server wants one line for each group."""

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other
