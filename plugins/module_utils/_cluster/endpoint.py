"""A pool of authenticated connections to one server."""

from __future__ import annotations

import ipaddress
import threading
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from .._errors import MissingLibrary
from .._redaction import could_be_content
from . import credentials
from .errors import ConfigError
from .settings import Settings

try:
    import urllib3
except ImportError:
    urllib3 = None  # type: ignore[assignment]

MAX_CONNECTIONS = 64
_CONNECT_TIMEOUT = 10.0


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        if urllib3 is None:
            raise MissingLibrary("urllib3, which comes with kubernetes,")
        self._settings = settings
        self._address = _parse_url(str(settings.context.cluster["server"]), "host", "https")
        self.url = f"{self._address.scheme}://{self._address.netloc.rpartition('@')[2]}{self._address.path.rstrip('/')}"
        self._lock = threading.Lock()
        self.credentials = credentials.obtain(settings.context)
        self._pool = self._open_pool()

    def send(self, method: str, target: str, body: bytes | None, headers: dict[str, str], timeout: float) -> Any:
        """Make one try. The answer's body is not read yet."""
        limits = urllib3.Timeout(connect=min(self._settings.timeout, _CONNECT_TIMEOUT), read=timeout)
        # Not `request`, which would merge repeated headers.
        return self._pool.request_encode_url(
            method,
            self.url + target,
            body=body,
            headers=self._with_identity(headers),
            timeout=limits,
            retries=False,
            redirect=False,
            preload_content=False,
        )

    def renew(self, refused: credentials.Credentials) -> bool:
        """Read the credentials again; return whether there are others to try."""
        with self._lock:
            if self.credentials == refused:
                self.credentials = credentials.obtain(self._settings.context)
                if self.credentials.certificate != refused.certificate:
                    self._pool = self._open_pool()
            return self.credentials != refused

    def close(self) -> None:
        self._pool.clear()

    def _with_identity(self, headers: dict[str, str]) -> dict[str, Any]:
        user = self._settings.context.user
        identity: dict[str, Any] = {"Authorization": self.credentials.authorization}
        identity.update({"Impersonate-User": str(user.get("as") or "").encode(), "Impersonate-Uid": user.get("as-uid")})
        for group in user.get("as-groups") or []:
            identity[_RepeatedHeader("Impersonate-Group")] = str(group).encode()
        return {**headers, **{name: value for name, value in identity.items() if value}}

    def _open_pool(self) -> Any:
        cluster = self._settings.context.cluster
        options: dict[str, Any] = {"maxsize": MAX_CONNECTIONS}
        if self._address.scheme == "https":
            tls = credentials.tls_context(cluster, self.credentials.certificate)
            # urllib3 1 cannot leave an IP address to `ssl`. It checks the name itself when `ssl` does not.
            is_old = urllib3.__version__.startswith("1.")  # type: ignore[attr-defined]
            tls.check_hostname = tls.check_hostname and not is_old
            options.update(ssl_context=tls, cert_reqs=tls.verify_mode)
            if cluster.get("tls-server-name"):
                options["server_hostname"] = cluster["tls-server-name"]
            if cluster.get("insecure-skip-tls-verify"):
                warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        url = proxy_for(self._address, cluster.get("proxy-url"), self._settings.no_proxy, self._settings.proxies)
        if not url:
            return urllib3.PoolManager(**options)
        proxy = _parse_url(url, "proxy", "http")
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}" if proxy.username else None
        address = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}"
        return urllib3.ProxyManager(address, proxy_headers=urllib3.make_headers(proxy_basic_auth=login), **options)


def proxy_for(
    server: SplitResult, configured: str | None, no_proxy: str, by_scheme: Mapping[str, str] | None = None
) -> str | None:
    """Return the configured proxy, else the environment's (never for loopback), unless `no_proxy` covers the server."""
    host = server.hostname or ""
    if any(_covers(entry.strip().lower(), host, server.port) for entry in no_proxy.split(",") if entry.strip()):
        return None
    if configured or any(_covers(entry, host, None) for entry in ("localhost", "127.0.0.0/8", "::1")):
        return configured
    return (by_scheme or {}).get(server.scheme)


def _covers(entry: str, host: str, port: int | None) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.lstrip("*.")
        return entry == "*" or any(name == domain or name.endswith(f".{domain}") for name in (host, f"{host}:{port}"))


def _parse_url(url: str, option: str, default_scheme: str) -> SplitResult:
    # A token or base64 would pass for the name of a host, and be sent to the name server.
    is_content = set(url).isdisjoint(".:") and could_be_content(url)
    try:
        parts = urlsplit(url.strip() if "://" in url else f"{default_scheme}://{url.strip()}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not is_content:
            return parts
    except ValueError:
        pass
    # Not quoted: a URL can hold a password.
    raise ConfigError(f"{option} is not an http or https URL, such as {default_scheme}://cluster.example.com:6443.")


class _RepeatedHeader(str):
    """A header name that a dict keeps apart from its twins: the server wants one line for each group."""

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other
