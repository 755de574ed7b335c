"""URLs and headers, as Go reads them. Python's urlsplit takes much that Go refuses, and drops line breaks."""

from __future__ import annotations

import re

_ESCAPE = "%[0-9A-Fa-f]{2}"
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://"
    rf"(?:(?:[-A-Za-z0-9._:~!$&'()*+,;=@]|{_ESCAPE})*@)?"
    r"(?:\[[0-9A-Fa-f:.]+(?:%25[\w.-]+)?\]|[-A-Za-z0-9._~!$&'()*+,;=\x80-\U0010ffff]+)(?::[0-9]*)?"
    rf"(?:/(?:[^%?#\x00-\x1f\x7f]|{_ESCAPE})*)?"
    r"(?:\?[^#\x00-\x1f\x7f]*)?"
    rf"(?:#(?:[^%\x00-\x1f\x7f]|{_ESCAPE})*)?"
)
_PROXY_SCHEMES = ("http", "https", "socks5", "tls+socks5")
_HOST_AND_PORT = re.compile(r"(?:\[[^\[\]]+\]|[^\[\]:]+):[^\[\]:]+")
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")


def scheme_of(text: str) -> str | None:
    """Return None unless the text is a URL with a host."""
    found = _URL.fullmatch(text)
    return found["scheme"].lower() if found else None


def url_fault(text: str) -> str | None:
    return None if scheme_of(text) in ("http", "https") else "is not an http or https URL with a host."


def proxy_url_fault(text: str) -> str | None:
    if scheme_of(text) in _PROXY_SCHEMES:
        return None
    return f"must be a URL with a host, and one of the schemes {', '.join(_PROXY_SCHEMES)}."


def host_and_port_fault(text: str) -> str | None:
    return None if _HOST_AND_PORT.fullmatch(text) else "must have the form host:port."


def header_fault(text: str) -> str | None:
    return None if ":" in text else "must have the form Name: value."


def named_header_fault(text: str) -> str | None:
    return header_fault(text) or (None if text.partition(":")[0].strip() else "has no name before its colon.")


def is_header_name(text: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(text))
