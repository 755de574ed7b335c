"""Injects the pod templates of workloads that no controller owns."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..._base.data import Manifest, annotations_of, controller_of, dig, is_terminating
from ..._base.fields.compare import pointer
from ..._base.parallel import in_parallel
from ..._base.quick_dataclass import dataclass
from ..._base.reasons import Reason
from ..._cluster.client import version_guard
from ..._cluster.discovery import Resource
from ..._controller.context import Context
from ..._controller.index import Query
from ..._engine import SkipReason
from .ledger import LEDGER_ANNOTATION, Field, Ledger, ledger_text, original, read_ledger, reinjected, taken_back
from .manifests import FIELD_MANAGER
from .pitfalls import pod_pitfalls
from .rules import AGGREGATE_PORT, QUEUE_PROXY, MetricsConfig
from .templates import template_path

_KINDS = (
    Resource("apps/v1", "Deployment", "deployments", namespaced=True),
    Resource("apps/v1", "StatefulSet", "statefulsets", namespaced=True),
    Resource("apps/v1", "DaemonSet", "daemonsets", namespaced=True),
    Resource("batch/v1", "CronJob", "cronjobs", namespaced=True),
)
_UNDONE = (
    "Someone has undone the patch of {}, so it is made again. If a tool keeps applying this workload, "
    "its pods roll on every run: give that tool a manifest from the filter inject_pod_metrics instead."
)


@dataclass(frozen=True)
class Workloads:
    """One run. With no `config`, our fields are taken back.

    It sends JSON patches, not applies: those refuse a pod with a repeated variable, and could not restore a value.
    """

    context: Context
    selector: str
    config: MetricsConfig | None

    def converge(self) -> None:
        index = self.context.index({kind.kind: Query(self.selector) for kind in _KINDS})
        listings = {kind: index.listing(kind) for kind in _KINDS}
        found = [(kind, live) for kind, listing in listings.items() for live in listing.items]
        if not found and not any(listing.failures for listing in listings.values()):
            namespaces = ", ".join(self.context.namespaces)
            self.context.report.warn(f"No workload in {namespaces} matches label_selector ({self.selector}).")
        engine = self.context.engine(FIELD_MANAGER)
        in_parallel(lambda workload: engine.edit(*workload, self._patch_for, selector=self.selector), found)

    def _patch_for(self, live: Manifest) -> list[Manifest] | SkipReason:
        if is_terminating(live):
            return []
        if owner := controller_of(live):
            why = f"{owner['kind']} {owner['name']} controls it, and would undo a patch. Use mode=policy."
            return SkipReason(Reason.CONTROLLED, why)
        return self._steps(live)

    def _steps(self, live: Manifest) -> list[Manifest]:
        path = template_path(live)
        template, stored = dig(live, *path), read_ledger(live)
        wanted = original(template, stored, partial(_is_applied_by_another, live, path))
        ledger: Ledger = {}
        if self.config:
            for pitfall in pod_pitfalls(wanted, self.config):
                self.context.report.warn(pitfall, live)
            wanted, ledger = reinjected(template, wanted, self.config)
            if undone := [name for name in taken_back(template, stored) if name in ledger]:
                self.context.report.warn(_UNDONE.format(", ".join(undone)), live)
        steps = list(_edits(template, wanted, path))
        if ledger != stored:
            annotations = {**annotations_of(live), LEDGER_ANNOTATION: ledger_text(ledger)}
            kept = {key: value for key, value in annotations.items() if value is not None}
            steps.append({"op": "add", "path": "/metadata/annotations", "value": kept})
        # A patch is applied before its version is checked, so each step must fit whatever is there by then.
        return [version_guard(live), *steps] if steps else []


def _edits(before: Manifest, after: Manifest, path: tuple[str, ...]) -> Iterator[Manifest]:
    if annotations_of(before) != annotations_of(after):
        yield {"op": "add", "path": pointer((*path, "metadata")), "value": after["metadata"]}
    if before["spec"]["containers"] != after["spec"]["containers"]:
        yield {"op": "add", "path": pointer((*path, "spec", "containers")), "value": after["spec"]["containers"]}


def _is_applied_by_another(live: Manifest, path: tuple[str, ...], field: Field) -> bool:
    """Our patch took the field from whoever had it. So one who has it now has put our value in their own manifest."""
    proxy = ("f:spec", "f:containers", f'k:{{"name":"{QUEUE_PROXY}"}}')
    keys: Any = {
        "annotations": ("f:metadata", "f:annotations", f"f:{field.name}"),
        "env": (*proxy, "f:env", f'k:{{"name":"{field.name}"}}', "f:value"),
        "ports": (*proxy, "f:ports", f'k:{{"containerPort":{AGGREGATE_PORT},"protocol":"TCP"}}', "f:name"),
    }[field.section]
    return any(
        entry.get("operation") == "Apply" and dig(entry, "fieldsV1", *(f"f:{key}" for key in path), *keys) is not None
        for entry in dig(live, "metadata", "managedFields", default=[])
    )
