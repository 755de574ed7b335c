"""Lets converge manage a workload whose pod template pod_metrics patches.

Otherwise each would undo the other's change, and the pods would roll on every run.
"""

from __future__ import annotations

from typing import Any

from ..._base.data import Manifest, annotations_of, dig
from ..._base.errors import SteadyStateError
from ..._engine import ObjectPolicy
from .ledger import FIELDS, LEDGER_ANNOTATION, read_ledger
from .rules import check_pod
from .templates import template_path, with_template


class KeepInjectedValues(ObjectPolicy):
    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        """Omit each declared value that pod_metrics has overridden and saved in its ledger.

        A value that has changed in the manifest is applied, and pod_metrics then saves that one.
        """
        if LEDGER_ANNOTATION not in annotations_of(live):
            return manifest
        try:
            ledger = read_ledger(live)
            path = template_path(manifest)
            check_pod(dig(manifest, *path))
        except SteadyStateError:
            return manifest  # The server, or pod_metrics, says what is wrong.
        template = dig(manifest, *path)
        stored = dig(live, *path, default={})
        for field in FIELDS:
            entry = ledger.get(str(field))
            declared = field.read(template)
            if entry and field.read(stored) == entry["set"] and _is_stored_as(declared, entry.get("was")):
                # An env variable keeps its name in the manifest, so that its position in the list does not change.
                template = field.written(template, {"name": field.name} if field.section == "env" else None)
        return with_template(manifest, path, template)


def _is_stored_as(declared: Any, stored: Any) -> bool:
    """Whether `stored` is the declared value, given that the server adds defaults and drops empty values."""
    if isinstance(declared, dict) and isinstance(stored, dict):
        return all(_is_stored_as(value, stored.get(key, "")) for key, value in declared.items())
    return declared is not None and bool(declared == stored)
