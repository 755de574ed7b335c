"""Injects a stored pod template so that it can be undone: a ledger keeps what each field held before."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Dict, NamedTuple

from ..._base.data import Manifest, annotations_of, dig, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from .rules import (
    PORT_ENTRY,
    QUEUE_PROXY,
    SCRAPE_PATH,
    SCRAPE_PORT,
    VARIABLES,
    MetricsConfig,
    injected_for_writing,
    queue_proxies,
)

LEDGER_ANNOTATION = "steadystate.k8s/pod-metrics"
_VERSION = 1

# By a field's name: {"set": what we wrote, "was": what it held, or None}.
Ledger = Dict[str, Dict[str, Any]]


class Field(NamedTuple):
    """An annotation of the template, or the first entry of that name in one of queue-proxy's lists."""

    section: str
    name: str

    def __str__(self) -> str:
        return f"{self.section}:{self.name}"

    def read(self, template: Manifest) -> Any:
        if self.section == "annotations":
            return annotations_of(template).get(self.name)
        entries = [entry for proxy in queue_proxies(template) for entry in proxy.get(self.section) or []]
        return next((entry for entry in entries if entry.get("name") == self.name), None)

    def written(self, template: Manifest, value: Any) -> Manifest:
        """Set it in place, or with None remove it. Nothing else moves, since a new order would roll the pods."""
        if value == self.read(template):
            return template
        if self.section == "annotations":
            annotations = {**annotations_of(template), self.name: value}
            return with_metadata(
                template, annotations={key: text for key, text in annotations.items() if text is not None}
            )
        containers = [
            self._with_entry(container, value) if container.get("name") == QUEUE_PROXY else container
            for container in template["spec"]["containers"]
        ]
        return {**template, "spec": {**template["spec"], "containers": containers}}

    def _with_entry(self, container: Manifest, value: Any) -> Manifest:
        entries = list(container.get(self.section) or [])
        index = next((index for index, entry in enumerate(entries) if entry.get("name") == self.name), len(entries))
        entries[index : index + 1] = [] if value is None else [value]
        rest = {key: item for key, item in container.items() if key != self.section}
        return {**rest, self.section: entries} if entries else rest


# The two enable-* annotations are left out. A default that is stored in a template would override every later change of
# KServe's config.
FIELDS = (
    Field("annotations", SCRAPE_PORT),
    Field("annotations", SCRAPE_PATH),
    *(Field("env", name) for name in VARIABLES),
    Field("ports", PORT_ENTRY["name"]),
)


def original(template: Manifest, ledger: Ledger, is_theirs: Callable[[Field], bool]) -> Manifest:
    """Return the template without our injection. A value that someone else has changed since then is kept."""
    for field in FIELDS:
        entry = ledger.get(str(field))
        if entry and field.read(template) == entry["set"] and not is_theirs(field):
            template = field.written(template, entry.get("was"))
    return template


def taken_back(template: Manifest, ledger: Ledger) -> list[str]:
    """Name the fields that we set, and that again hold what they held before."""
    return [
        str(field) for field in FIELDS if str(field) in ledger and field.read(template) == ledger[str(field)].get("was")
    ]


def reinjected(template: Manifest, uninjected: Manifest, config: MetricsConfig) -> tuple[Manifest, Ledger]:
    """Return the stored template brought in line with the config, and its new ledger. `uninjected` is its original."""
    wanted = injected_for_writing(uninjected, config)
    ledger = {}
    for field in FIELDS:
        value = field.read(wanted)
        template = field.written(template, value)
        if value != field.read(uninjected):
            ledger[str(field)] = {"set": value, "was": field.read(uninjected)}
    return template, ledger


def read_ledger(workload: Manifest) -> Ledger:
    text = annotations_of(workload).get(LEDGER_ANNOTATION)
    if text is None:
        return {}
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        stored = None
    fields = dig(stored, "fields")
    if dig(stored, "version") != _VERSION or not isinstance(fields, dict) or not all(map(_is_entry, fields.items())):
        raise SteadyStateError(
            f"The annotation {LEDGER_ANNOTATION} is damaged, or is from a later release, so nothing was changed. "
            "Upgrade the collection, or remove the annotation to make the template's present values your own.",
            Reason.BAD_LEDGER,
        )
    return fields


def ledger_text(ledger: Ledger) -> str | None:
    return (
        json.dumps({"version": _VERSION, "fields": ledger}, sort_keys=True, separators=(",", ":")) if ledger else None
    )


def _is_entry(item: tuple[str, Any]) -> bool:
    name, entry = item
    expected = str if name.startswith("annotations:") else dict
    return isinstance(dig(entry, "set"), expected) and isinstance(dig(entry, "was", default=expected()), expected)
