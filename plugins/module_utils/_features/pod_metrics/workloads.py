"""Injects the pod templates of workloads that no controller owns."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._cluster.client import Cluster, Write, version_guard
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..._converge.model import DEFAULT_CONCURRENCY
from ..._converge.plan.compare import pointer
from ..._converge.report.report import Report
from ..._data import Manifest, annotations_of, controller_of, dig, is_terminating
from ..._errors import SteadyStateError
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
_ATTEMPTS = 8
_UNDONE = (
    "Someone has undone the patch of {}, so it is made again. If a tool keeps applying this workload, "
    "its pods roll on every run: give that tool a manifest from the filter inject_pod_metrics instead."
)


@dataclass(frozen=True)
class Workloads:
    """One run. With no `config`, our fields are taken back.

    It sends JSON patches, not applies: those refuse a pod with a repeated variable, and could not restore a value.
    """

    cluster: Cluster
    selector: str
    config: MetricsConfig | None
    report: Report
    dry_run: bool

    def converge(self, namespaces: Sequence[str]) -> None:
        found = [(kind, live) for kind in _KINDS for live in self.cluster.list_in(kind, namespaces, self.selector)]
        if not found:
            self.report.warn(f"No workload in {', '.join(namespaces)} matches label_selector ({self.selector}).")
        with ThreadPoolExecutor(DEFAULT_CONCURRENCY) as pool:
            list(pool.map(lambda pair: self._converge(*pair), found))

    def _converge(self, kind: Resource, live: Manifest) -> None:
        try:
            self._until_settled(kind, live)
        except SteadyStateError as error:
            self.report.failed(live, error)

    def _until_settled(self, kind: Resource, listed: Manifest) -> None:
        write = Write(FIELD_MANAGER, self.dry_run, partial(self.report.warn, about=listed))
        live: Manifest | None = listed
        unconfirmed, conflicts = None, 0
        while live and not is_terminating(live):
            if owner := controller_of(live):
                why = f"{owner['kind']} {owner['name']} controls it, and would undo a patch. Use mode=policy."
                self.report.skipped(live, "Controlled", why)
                return
            if not (steps := self._steps(live)):
                break
            try:
                self.report.changed("updated", live, self.cluster.patch(kind, live, steps, write))
                return
            except ApiError as error:
                conflicts += 1
                if not (error.is_stale or error.code == 404) or conflicts == _ATTEMPTS:
                    raise
                unconfirmed = live if error.after_lost_answer else unconfirmed
            time.sleep(random.uniform(0, 0.02 * 2**conflicts))
            live = self._read_again(kind, listed)
        if unconfirmed and live:  # the write whose answer was lost did happen
            self.report.changed("updated", unconfirmed, live)
        else:
            self.report.unchanged()

    def _read_again(self, kind: Resource, listed: Manifest) -> Manifest | None:
        """Through the selector, since the edit that came between may have been to its labels."""
        namespace, name = listed["metadata"]["namespace"], listed["metadata"]["name"]
        return next(iter(self.cluster.list(kind, namespace, self.selector, f"metadata.name={name}").items), None)

    def _steps(self, live: Manifest) -> list[Manifest]:
        path = template_path(live)
        template, stored = dig(live, *path), read_ledger(live)
        wanted = original(template, stored, partial(_is_applied_by_another, live, path))
        ledger: Ledger = {}
        if self.config:
            for pitfall in pod_pitfalls(wanted, self.config):
                self.report.warn(pitfall, live)
            wanted, ledger = reinjected(template, wanted, self.config)
            if undone := [name for name in taken_back(template, stored) if name in ledger]:
                self.report.warn(_UNDONE.format(", ".join(undone)), live)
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
