"""Opens a pool of connections to one server, directly or through an HTTP, HTTPS or SOCKS proxy."""

from __future__ import annotations

import importlib.util
import ipaddress
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult

from .._base.errors import MissingLibrary
from .tls import TlsConfig, tls_context
from .urls import login_of, origin, parse_url

try:
    import urllib3
except ImportError:  # Endpoint reports the missing library.
    urllib3 = None  # type: ignore[assignment]

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def open_pool(server: SplitResult, tls: TlsConfig, proxy: SplitResult | None, size: int = 1) -> Any:
    options: dict[str, Any] = {"maxsize": size}
    if server.scheme == "https":
        context = tls_context(tls, tls.server_name or str(server.hostname))
        options.update(ssl_context=context, cert_reqs=context.verify_mode)
        if tls.insecure:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    if proxy is None:
        return urllib3.PoolManager(**options)
    if proxy.scheme.startswith("socks"):
        return _socks_pool(proxy, options)
    if proxy.scheme == "https" and server.scheme == "https":
        # kubectl checks a proxy against the cluster's authority. A company's proxy is more often in the system's store.
        options["proxy_ssl_context"] = tls_context(tls, str(proxy.hostname))
        options["proxy_ssl_context"].load_default_certs()
    login = login_of(proxy)
    headers = urllib3.make_headers(proxy_basic_auth=":".join(login) if login else None)
    return urllib3.ProxyManager(origin(proxy), proxy_headers=headers, **options)


def proxy_for(
    server: SplitResult, configured: str | None, no_proxy: str, by_scheme: Mapping[str, str] | None = None
) -> SplitResult | None:
    """Return the configured proxy, else the environment's (never for loopback), unless `no_proxy` covers the server."""
    host = server.hostname or ""
    if any(_covers(entry.strip().lower(), host, server.port) for entry in no_proxy.split(",") if entry.strip()):
        return None
    is_loopback = any(_covers(entry, host, None) for entry in ("localhost", "127.0.0.0/8", "::1"))
    url = configured if configured or is_loopback else (by_scheme or {}).get(server.scheme)
    return parse_url(url, "proxy", "http", _PROXY_SCHEMES) if url else None


def _socks_pool(proxy: SplitResult, options: Mapping[str, Any]) -> Any:
    if importlib.util.find_spec("socks") is None:
        raise MissingLibrary("PySocks")
    from urllib3.contrib.socks import SOCKSProxyManager

    username, password = login_of(proxy) or (None, None)
    # kubectl has the proxy look the server's name up, which urllib3 calls socks5h.
    return SOCKSProxyManager(origin(proxy._replace(scheme="socks5h")), username, password, **options)


def _covers(entry: str, host: str, port: int | None) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.lstrip("*.")
        return entry == "*" or any(name == domain or name.endswith(f".{domain}") for name in (host, f"{host}:{port}"))
