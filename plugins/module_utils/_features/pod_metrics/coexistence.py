"""Lets converge keep a workload whose template pod_metrics patches. Taking turns, they would roll its pods for ever."""

from __future__ import annotations

from typing import Any

from ..._converge.model import ObjectPolicy
from ..._data import Manifest, annotations_of, dig
from ..._errors import SteadyStateError
from .ledger import FIELDS, LEDGER_ANNOTATION, read_ledger
from .rules import check_pod
from .templates import template_path, with_template


class KeepInjectedValues(ObjectPolicy):
    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        """Leave out each declared value that the ledger is keeping. A new one is applied, and is then kept in turn."""
        if LEDGER_ANNOTATION not in annotations_of(live):
            return manifest
        try:
            ledger, path = read_ledger(live), template_path(manifest)
            check_pod(dig(manifest, *path))
        except SteadyStateError:
            return manifest  # The server, or pod_metrics, says what is wrong.
        template, stored = dig(manifest, *path), dig(live, *path, default={})
        for field in FIELDS:
            entry, declared = ledger.get(str(field)), field.read(template)
            if entry and field.read(stored) == entry["set"] and _is_stored_as(declared, entry.get("was")):
                # A variable keeps its place in the list.
                template = field.written(template, {"name": field.name} if field.section == "env" else None)
        return with_template(manifest, path, template)


def _is_stored_as(declared: Any, stored: Any) -> bool:
    """The server adds defaults, and drops an empty value."""
    if isinstance(declared, dict) and isinstance(stored, dict):
        return all(_is_stored_as(value, stored.get(key, "")) for key, value in declared.items())
    return declared is not None and bool(declared == stored)
