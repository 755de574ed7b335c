"""URLs and headers, as Go reads them. Python's urlsplit takes much that Go refuses, and drops line breaks."""

from __future__ import annotations

import ipaddress
import re
from typing import NamedTuple

_ESCAPE = "%[0-9A-Fa-f]{2}"
_PARTS = re.compile(
    r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):)?(?://(?P<authority>[^/?#]*))?(?P<path>[^?#]*)"
    r"(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.DOTALL,
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BAD_ESCAPE = re.compile("%(?![0-9A-Fa-f]{2})")
_USER = re.compile(rf"(?:[-A-Za-z0-9._:~!$&'()*+,;=@]|{_ESCAPE})*")
_HOST = re.compile(
    r"(?:\[(?P<address>[0-9A-Fa-f:.]+)(?:%25[\w.-]+)?\]"
    r"""|(?:[-A-Za-z0-9._~!$&'()*+,;=<>"\]\x80-\U0010ffff]|%25|%[89A-Fa-f][0-9A-Fa-f])*)(?::[0-9]*)?"""
)
_PROXY_SCHEMES = ("http", "https", "socks5", "tls+socks5")
_HOST_AND_PORT = re.compile(r"(?:\[[^\[\]]*\]|[^\[\]:]*):[^\[\]:]+")
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")


class Url(NamedTuple):
    scheme: str
    host: str  # with the port
    path: str
    query: str


def parse_url(text: str) -> Url | None:
    """Return None for what Go cannot parse. It takes much that is no address, such as a bare word."""
    parts = _PARTS.fullmatch(text)
    if parts is None or _CONTROL.search(text.partition("#")[0]) or _BAD_ESCAPE.search(parts["fragment"] or ""):
        return None
    scheme, path, query = (parts["scheme"] or "").lower(), parts["path"], parts["query"] or ""
    if parts["authority"] is None and not path.startswith("/"):
        if scheme:
            return Url(scheme, "", "", query)
        if ":" in path.partition("/")[0]:
            return None
    user, at, host = (parts["authority"] or "").rpartition("@")
    if _BAD_ESCAPE.search(path) or not _USER.fullmatch(user) or not _is_host(host):
        return None
    return Url(scheme, host, path, query)


def _is_host(host: str) -> bool:
    found = _HOST.fullmatch(host)
    try:
        return bool(found and (found["address"] is None or ipaddress.IPv6Address(found["address"])))
    except ValueError:
        return False


def scheme_of(text: str) -> str | None:
    """Return None unless the text is a URL with a host."""
    url = parse_url(text)
    return url.scheme if url and url.host else None


def any_url_fault(text: str) -> str | None:
    return None if parse_url(text) else "is not a URL."


def scheme_fault(text: str, schemes: tuple[str, ...] = ("http", "https")) -> str | None:
    url = parse_url(text)
    return None if url and url.scheme in schemes else f"must be a URL with one of the schemes {', '.join(schemes)}."


def url_fault(text: str) -> str | None:
    return None if scheme_of(text) in ("http", "https") else "is not an http or https URL with a host."


def proxy_url_fault(text: str) -> str | None:
    return scheme_fault(text, _PROXY_SCHEMES)


def host_and_port_fault(text: str) -> str | None:
    return None if _HOST_AND_PORT.fullmatch(text) else "must have the form host:port."


def header_fault(text: str) -> str | None:
    return None if ":" in text else "must have the form Name: value."


def named_header_fault(text: str) -> str | None:
    return header_fault(text) or (None if text.partition(":")[0].strip() else "has no name before its colon.")


def is_header_name(text: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(text))
