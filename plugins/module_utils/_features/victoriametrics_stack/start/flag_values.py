"""What the value of one flag must be: by its type, and for some flags by their meaning."""

from __future__ import annotations

import json
import re

from ...._base.field_tables import FaultOf
from ..alertmanager.intervals import location_fault
from ..core.own_text import among
from ..core.versions import Version, why_unsupported
from ..languages.durations_and_sizes import go_duration_fault, go_seconds, retention_seconds, size_fault
from ..languages.urls import any_url_fault, header_fault, scheme_fault, url_fault
from ..vmauth.own_text import POLICY_FAULT

_DAY = 86_400
_MOST_MONTHS = 1200
_WHOLE = re.compile(r"[-+]?(0[xX](_?[0-9a-fA-F])+|0[bB](_?[01])+|0[oO]?(_?[0-7])+|0|[1-9](_?[0-9])*)")
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_FLOAT = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)|nan", re.IGNORECASE)
_ADDRESS = re.compile(r"(\[[^\[\]]*\]|[^\[\]:]*):(?P<port>[0-9]{0,5}|[a-z][-a-z]*)")
_TRUE = ("1", "t", "T", "true", "TRUE", "True")
_FALSE = ("0", "f", "F", "false", "FALSE", "False")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ITEM_PART = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.""", re.DOTALL)


def is_true(text: str) -> bool:
    return text in _TRUE


def items_of(text: str) -> list[str]:
    """Cut a list at each comma that is neither in quotes nor in brackets."""
    items = [""]
    waiting: list[str] = []
    parts = _ITEM_PART.findall(text)
    last = {part: index for index, part in enumerate(parts)}
    for index, part in enumerate(parts):
        if part == "," and not waiting:
            items.append("")
            continue
        items[-1] += part
        if waiting and part == waiting[-1]:
            waiting.pop()
        elif part in _CLOSING and last.get(_CLOSING[part], 0) > index:
            waiting.append(_CLOSING[part])
    return [re.sub(r"""\\([\\"'])""", r"\1", item[1:-1]) if _is_quoted(item) else item for item in items]


def _is_quoted(item: str) -> bool:
    return len(item) > 1 and item[0] == item[-1] and item[0] in "\"'"


def whole_number(text: str) -> int | None:
    if len(text) > 80 or not _WHOLE.fullmatch(text):
        return None
    return int(text, 8 if re.match("[-+]?0[0-7_]", text) else 0)


def _whole_fault(least: int, most: int) -> FaultOf:
    wanted = "a whole number" + (
        "" if least < 0 else f" of {least} or more" if most > 2**32 else f" from {least} to {most}"
    )

    def fault_of(text: str) -> str | None:
        number = whole_number(text)
        return None if number is not None and least <= number <= most else f"must be {wanted}."

    return fault_of


def _decimal_fault(text: str) -> str | None:
    return None if _DECIMAL.fullmatch(text) and len(text) < 20 else "must be a whole number."


def _by_group_fault(text: str) -> str | None:
    items = items_of(text)
    if len(items) == 1 and ":" not in text:
        return _decimal_fault(text)
    is_valid = not any(_decimal_fault(item.partition(":")[2]) for item in items)
    return None if is_valid else "must be a whole number, or a list of group:number."


def _bool_fault(text: str) -> str | None:
    return None if text in _TRUE + _FALSE else "must be true or false."


def _retention_fault(text: str) -> str | None:
    length = retention_seconds(text) if text else 0
    # Minutes are refused, since they could be taken for months.
    ends_in_minutes = text.endswith("m") or (text.endswith("M") and not _FLOAT.fullmatch(text[:-1]))
    if length is None or length < 0 or ends_in_minutes:
        return "must be a number of months, or a duration such as 36h, 30d, 2w or 1y."
    return None if length // (31 * _DAY) <= _MOST_MONTHS else f"must not be above {_MOST_MONTHS} months."


def _or_empty(fault_of: FaultOf) -> FaultOf:
    return lambda text: fault_of(text) if text else None


TYPES: dict[str, FaultOf] = {
    "bool": _bool_fault,
    "int": _whole_fault(-(2**63), 2**63 - 1),
    "count": _whole_fault(0, 2**64 - 1),
    "float": lambda text: None if _FLOAT.fullmatch(text) else "must be a number.",
    "duration": go_duration_fault,
    "size": _or_empty(size_fault),
    "retention": _retention_fault,
    "by-group": _by_group_fault,
    "[bool]": _or_empty(_bool_fault),
    "[int]": _or_empty(_decimal_fault),
    "[duration]": _or_empty(go_duration_fault),
    "[size]": _or_empty(size_fault),
}


def _at_least_days(days: int) -> FaultOf:
    fault = f"must be {days}d or more. A bare number counts months."
    return lambda text: None if (retention_seconds(text) or 0) >= days * _DAY else fault


def _number_from(least: float, most: float) -> FaultOf:
    return lambda text: None if least <= float(text) <= most else f"must be from {least:g} to {most:g}."


def _positive_fault(text: str) -> str | None:
    return None if (go_seconds(text) or 0) > 0 else "must be above zero."


def _an_hour_fault(text: str) -> str | None:
    return None if (go_seconds(text) or 0) >= 3600 else "must be 1h or more."


def _under_a_day_fault(text: str) -> str | None:
    return None if (go_seconds(text) or 0) <= 23 * 3600 else "must not be above 23h."


def _pair_fault(text: str) -> str | None:
    return None if not text or "=" in text else "must have the form name=value."


def _headers_fault(text: str) -> str | None:
    return next(filter(None, map(header_fault, text.split("^^"))), None) if text else None


def _json_fault(text: str) -> str | None:
    try:
        value = json.loads(text or "{}") or {}
    except (ValueError, RecursionError):
        value = None
    is_valid = isinstance(value, dict) and all(each is None or isinstance(each, str) for each in value.values())
    return None if is_valid else "must be a JSON object of strings."


def _address_fault(text: str) -> str | None:
    found = _ADDRESS.fullmatch(text)
    if text and (found is None or (found["port"].isdigit() and int(found["port"]) > 65535)):
        return "must have the form host:port or :port."
    return None


def _proxy_fault(text: str) -> str | None:
    return scheme_fault(text, ("http", "https", "socks5")) if text else None


def _server_fault(text: str) -> str | None:
    return any_url_fault(text) if text else "must not be empty."


def _json_fields_fault(text: str) -> str | None:
    for field in text.split(",") if text else ():
        name, colon, other = field.strip().partition(":")
        if not colon or ":" in other or name not in ("ts", "level", "caller", "msg"):
            return "must be a list of ts:NAME, level:NAME, caller:NAME and msg:NAME."
    return None


def _alertmanager_duration_fault(name: str, text: str) -> str | None:
    """Its flags also take days and weeks. Only the form and the sign matter here."""
    in_hours = re.sub("[dw]", "h", text)
    if go_duration_fault(in_hours):
        return "must be a duration with no unit above w, such as 30s or 5d."
    return _positive_fault(in_hours) if name.endswith(("maintenance-interval", "gc-interval")) else None


def _features_fault(text: str, version: Version) -> str | None:
    names = text.split(",") if text else []
    known = ["receiver-name-in-metrics", "classic-mode", "utf8-strict-mode", "auto-gomemlimit"]
    known += ["alert-names-in-metrics"] if version.release >= (0, 31) else []
    known += ["group-key-in-metrics", "event-recorder"] if version.release >= (0, 33) else ["auto-gomaxprocs"]
    if "classic-mode" in names and "utf8-strict-mode" in names:
        return "cannot have both classic-mode and utf8-strict-mode."
    return f"may list only {', '.join(known)}." if version.is_within_tables and set(names) - set(known) else None


def _each(names: str, fault_of: FaultOf) -> dict[str, FaultOf]:
    return dict.fromkeys(names.split(), fault_of)


def _of_servers(name: str, fault_of: FaultOf) -> dict[str, FaultOf]:
    return {f"{server}.{name}": fault_of for server in ("datasource", "remoteWrite", "remoteRead", "notifier")}


_ONE_OR_MORE = _whole_fault(1, 2**63 - 1)
# By `program/name`, or by the name alone. A list is asked about item by item.
_MEANINGS: dict[str, FaultOf] = {
    "retentionPeriod": _at_least_days(1),
    "futureRetention": _at_least_days(2),
    "vlsingle/futureRetention": lambda text: None,
    "loggerLevel": among("INFO WARN ERROR FATAL PANIC"),
    "loggerFormat": among("default json"),
    "loggerOutput": among("stderr stdout"),
    "loggerTimezone": _or_empty(location_fault),
    "loggerJSONFields": _json_fields_fault,
    "memory.allowedPercent": _number_from(1, 100),
    **_each("cacheExpireDuration internStringCacheExpireDuration vmagent/remoteWrite.flushInterval", _positive_fault),
    **_each("maxConcurrentPerUserRequests search.maxConcurrentRequests remoteWrite.maxQueueSize", TYPES["count"]),
    **_each("promscrape.cluster.membersCount remoteWrite.maxRowsPerBlock vminsert/maxConcurrentInserts", _ONE_OR_MORE),
    **_each("vmsingle/maxLabelNameLen vmsingle/maxLabelValueLen", _whole_fault(1, 65535)),
    **_each("vminsert/maxLabelNameLen vminsert/maxLabelValueLen", _whole_fault(1, 65535)),
    "storage.finalDedupScheduleCheckInterval": _an_hour_fault,
    "vmalert/remoteWrite.flushInterval": lambda text: "must not be negative." if (go_seconds(text) or 0) < 0 else None,
    "storage.idbPrefillStart": _under_a_day_fault,
    "precisionBits": _whole_fault(1, 64),
    "loadBalancingPolicy": _or_empty(POLICY_FAULT),
    "vmagent/remoteWrite.url": scheme_fault,
    "remoteWrite.proxyURL": _proxy_fault,
    "external.url": _or_empty(scheme_fault),
    "datasource.url": _server_fault,
    "notifier.url": _server_fault,
    "pushmetrics.url": url_fault,
    **_each("remoteRead.url remoteWrite.url vmalert.proxyURL", any_url_fault),
    **_each("remoteWrite.label external.label", _pair_fault),
    **_of_servers("headers", _headers_fault),
    **_of_servers("oauth2.endpointParams", _json_fault),
    **_each("httpListenAddr httpInternalListenAddr graphiteListenAddr influxListenAddr", _address_fault),
    **_each(
        "opentsdbListenAddr opentsdbHTTPListenAddr clusternativeListenAddr vminsertAddr vmselectAddr", _address_fault
    ),
    "log.level": among("debug info warn error", str.lower),
    "log.format": among("logfmt json"),
    "web.external-url": _or_empty(scheme_fault),
    **_each("web.listen-address cluster.listen-address", _address_fault),
}


def value_fault(program: str, name: str, type_name: str, text: str, version: Version) -> str | None:
    """Judge a value, or one item of a list."""
    if program == "alertmanager" and type_name == "duration":
        return _alertmanager_duration_fault(name, text)
    if type_name in TYPES and (fault := TYPES[type_name](text)):
        return fault
    is_in_months = type_name == "retention" and text.endswith("M") and program != "vlsingle"
    if is_in_months and (why := why_unsupported("the unit M", program, version)):
        return why
    if name == "remoteWrite.url" and version.is_enterprise:  # It also writes to Kafka and to Google's Pub/Sub.
        return any_url_fault(text)
    if name == "enable-feature":
        return _features_fault(text, version)
    meaning = _MEANINGS.get(f"{program}/{name}") or _MEANINGS.get(name)
    return meaning(text) if meaning else None
