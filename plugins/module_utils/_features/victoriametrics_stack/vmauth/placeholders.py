"""The `{{.Name}}` that vmauth fills in from a JSON web token, and refuses anywhere else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, unquote_plus

from ...._base.data import Manifest
from ..core.own_text import text_of
from ..core.scope import Scope
from ..languages.urls import parse_url

_NAMES = (
    *("MetricsTenant", "MetricsAccountID", "MetricsProjectID", "MetricsExtraLabels", "MetricsExtraFilters"),
    *("LogsAccountID", "LogsProjectID", "LogsExtraFilters", "LogsExtraStreamFilters"),
)
_KNOWN = re.compile(rf"\{{\{{\.(?:{'|'.join(_NAMES)})\}}\}}")
_NEWER = ("{{.MetricsAccountID}}", "{{.MetricsProjectID}}")
_BAD_ESCAPE = re.compile("%(?![0-9A-Fa-f]{2})")


def check_jwt_placeholders(holder: Manifest, has_jwt: bool, scope: Scope, url_fields: Sequence[str] = ()) -> None:
    """Judge a user or a route as vmauth gets it. `url_fields` is the path of its `url_prefix` in the source."""
    for key in ("url_prefix", "default_url"):
        with scope.at(*(url_fields if key == "url_prefix" and url_fields else [key])):
            for url in _as_list(holder.get(key)):
                _check_url(text_of(url), has_jwt, scope)
    for index, header in enumerate(holder.get("headers") or ()):
        with scope.at("headers", index):
            _check(text_of(header).partition(":")[2].strip(), has_jwt, scope)
    for index, header in enumerate(holder.get("response_headers") or ()):
        if "{{" in text_of(header).partition(":")[2] and scope.version.release >= (1, 137):
            scope.refuse("cannot have a placeholder {{...}}.", "response_headers", index)


def _as_list(urls: Any) -> list[Any]:
    return urls if isinstance(urls, list) else [urls] if urls else []


def _check_url(text: str, has_jwt: bool, scope: Scope) -> None:
    url = parse_url(text) if "{" in text or "%" in text else None
    if url is None:
        return
    _check(unquote(url.path), has_jwt, scope, is_path=True)
    for argument in url.query.split("&"):
        if ";" not in argument and not _BAD_ESCAPE.search(argument):  # Go passes over any other
            _check(unquote_plus(argument.partition("=")[2]), has_jwt, scope)


def _check(text: str, has_jwt: bool, scope: Scope, is_path: bool = False) -> None:
    if "{{" not in text or scope.version.release < (1, 137):
        return
    if not has_jwt:
        scope.refuse("has a placeholder {{...}}, which only a user with jwt may have.")
    elif "{{" in _KNOWN.sub("", text):
        report = scope.warn if scope.version.is_beyond_tables else scope.refuse
        report(f"has a placeholder that is not {{{{.NAME}}}} with one of the names {', '.join(_NAMES)}.")
    elif not is_path and not _KNOWN.fullmatch(text):
        scope.refuse("has a placeholder that is only a part of a header's or an argument's value.")
    for placeholder in _NEWER:
        if has_jwt and placeholder in text:
            scope.needs(placeholder)
