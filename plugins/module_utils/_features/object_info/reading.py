"""The work of the module object_info."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..._base.data import check_namespace
from ..._base.errors import InputError
from ..._cluster.client import Cluster
from ..._controller.wait_for import parse_wait_for
from ..._engine import Report, WaitFor
from .hiding import parse_hidden, without
from .query import Query
from .waiting import Goal, Waiter


def read_objects(options: Mapping[str, Any], connect: Callable[[], Cluster], report: Report) -> dict[str, Any]:
    query, goal, hidden = _query(options), _goal(options, report), parse_hidden(options["hidden_fields"] or [])
    cluster = connect()
    if goal:
        objects = Waiter(cluster, query, goal, report.progress).ready_objects()
    elif resource := query.resource(cluster):
        objects = query.read(cluster, resource)
    else:
        return {"resources": [], "api_found": False, "msg": query.why_not_served}
    texts: dict[str, str] = {}
    for index, each in enumerate(objects):  # in place, so that no list is held twice
        objects[index] = _sharing(texts, without(each, hidden))
    return {"resources": objects, "api_found": True}


def _sharing(texts: dict[str, str], value: Any) -> Any:
    """Objects of one kind repeat most of their text. Held once, it also stays single in each of Ansible's copies."""
    if isinstance(value, dict):
        return {texts.setdefault(key, key): _sharing(texts, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_sharing(texts, item) for item in value]
    return texts.setdefault(value, value) if isinstance(value, str) else value


def names_secrets(kind: Any) -> bool:
    """Whether a kind, as the user has written it, may be Secret."""
    return str(kind).lower().partition(".")[0] in ("secret", "secrets")


def _query(options: Mapping[str, Any]) -> Query:
    if not options["kind"].strip():
        raise InputError("kind must not be empty.")
    return Query(
        options["kind"].strip(),
        options["api_version"] or None,
        options["name"] or None,
        check_namespace(options["namespace"], "namespace") if options["namespace"] else None,
        *(",".join(filter(None, options[name] or ())) for name in ("label_selectors", "field_selectors")),
    )


def _goal(options: Mapping[str, Any], report: Report) -> Goal | None:
    condition = options["wait_condition"] if (options["wait_condition"] or {}).get("type") else None
    if condition and options["wait_for"]:
        raise InputError("wait_condition cannot be given together with wait_for.")
    if options["wait_timeout"] < 0:
        raise InputError(f"wait_timeout: {options['wait_timeout']} is not allowed. Give 0 or more seconds.")
    limits = (options["wait_timeout"], max(options["wait_sleep"], 1))
    if options["wait_for"]:
        return Goal(parse_wait_for(options["wait_for"], "wait_for"), None, *limits)
    if not options["wait"]:
        if condition:
            report.warn("wait_condition has no effect without wait=true.")
        return None
    if not condition:
        return Goal(None, None, *limits)
    return Goal(WaitFor(str(condition["status"]).capitalize(), condition["type"]), condition["reason"], *limits)
