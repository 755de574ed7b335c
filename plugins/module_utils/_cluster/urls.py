"""Parses the URLs of servers and proxies. A URL can hold a password, so no error quotes one."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from urllib.parse import SplitResult, unquote, urlsplit

from .._base.redaction import could_be_content
from .errors import ConfigError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def parse_url(url: str, option: str, default_scheme: str, schemes: Sequence[str] = ("http", "https")) -> SplitResult:
    # A token or base64 would pass for the name of a host, and be sent to the name server.
    is_content = set(url).isdisjoint(".:") and could_be_content(url)
    try:
        parts = urlsplit(url.strip() if "://" in url else f"{default_scheme}://{url.strip()}")
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not is_content:
            return parts
    except ValueError:
        pass
    allowed = f"{', '.join(schemes[:-1])} or {schemes[-1]}"
    raise ConfigError(f"{option} is not an {allowed} URL, such as {default_scheme}://cluster.example.com:6443.")


def origin(url: SplitResult) -> str:
    """Return the scheme, the host and the port, without a login."""
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


def login_of(url: SplitResult) -> tuple[str, str] | None:
    return (unquote(url.username), unquote(url.password or "")) if url.username else None


def basic_authorization(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def is_same_server(one: SplitResult, other: SplitResult) -> bool:
    return _server_of(one) == _server_of(other)


def _server_of(url: SplitResult) -> tuple[str, str | None, int | None]:
    return url.scheme, url.hostname, url.port or _DEFAULT_PORTS.get(url.scheme)
