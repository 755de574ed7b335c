"""Implements `restart_on_config_change`, with nothing stored that is derived from a value.

A ConfigMap or Secret has a counter, which goes up in the same write that changes its data. A workload records the uid
and the counter of each that it uses, and its pod template changes in the same write as that record. So a run that is
killed between the two objects is finished by the next.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, dig, uid_of, with_annotations
from ..._base.kinds import configs_named_in
from ..._base.names import RECORD, REVISION
from ..._engine import Identity, Plan, Target, WriteHook

_WORKLOADS = {("apps", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet")}
_CONFIGS = (kinds.CONFIG_MAP, kinds.SECRET)


class ConfigRevisions(WriteHook):
    def __init__(self, targets: Sequence[Target], is_on: bool) -> None:
        configs = {_key(each): each for each in targets if each.kind in _CONFIGS} if is_on else {}
        self._used = {
            each.identity: sorted(name for name in set(_references(each.manifest)) if (each.namespace, name) in configs)
            for each in targets
            if configs and each.kind in _WORKLOADS
        }
        self._counted = {(identity[2], name) for identity, names in self._used.items() for name in names}
        self._revisions: dict[tuple[str | None, str], str] = {}
        self._recorded: dict[Identity, dict[str, str]] = {}

    def is_outdated(self, workload: Target) -> bool:
        """Whether a ConfigMap or Secret of the workload was written after it, in a later phase."""
        recorded = self._recorded.get(workload.identity)
        return recorded is not None and any(
            self._revisions.get((workload.namespace, name), recorded.get(name)) != recorded.get(name)
            for name in self._used[workload.identity]
        )

    def must_wait_for_others(self, target: Target) -> bool:
        return bool(self._used and self._used.get(target.identity))

    def note(self, target: Target, live: Manifest | None) -> None:
        if live and self._counted and _key(target) in self._counted:
            self._revisions[_key(target)] = f"{uid_of(live)[:8]}.{_counter(live)}"

    def bound(self, target: Target, live: Manifest | None) -> Target:
        if target.kind in _WORKLOADS:
            return replace(target, manifest=self._workload(target, live))
        if live and _key(target) in self._counted and _counter(live):
            return replace(target, manifest=with_annotations(target.manifest, {REVISION: str(_counter(live))}))
        return target

    def amended(self, target: Target, plan: Plan) -> Plan:
        before, after = plan.before or {}, plan.after or {}
        has_new_data = any(before.get(section) != after.get(section) for section in ("data", "binaryData"))
        if plan.action != "updated" or _key(target) not in self._counted or not has_new_data:
            return plan
        counted = {REVISION: str(_counter(before) + 1)}
        return replace(plan, body=with_annotations(plan.body, counted), after=with_annotations(after, counted))

    def _workload(self, target: Target, live: Manifest | None) -> Manifest:
        manifest = target.manifest
        # Removing the stamp would roll the pods too, so it stays even when the option is turned off.
        stamp = annotations_of(dig(live, "spec", "template", default={})).get(REVISION)
        if names := self._used.get(target.identity):
            old = dict(each.partition("=")[::2] for each in annotations_of(live or {}).get(RECORD, "").split(","))
            new = {
                name: revision
                for name in names
                if (revision := self._revisions.get((target.namespace, name), old.get(name)))
            }
            self._recorded[target.identity] = new
            record = ",".join(f"{name}={revision}" for name, revision in new.items())
            manifest = with_annotations(manifest, {RECORD: record})
            if live and any(_has_changed(old.get(name), revision) for name, revision in new.items()):
                stamp = hashlib.sha256(f"{stamp} {record}".encode()).hexdigest()[:12]
        template = dig(manifest, "spec", "template")
        if not stamp or not isinstance(template, dict):
            return manifest
        return {**manifest, "spec": {**manifest["spec"], "template": with_annotations(template, {REVISION: stamp})}}


def _has_changed(recorded: str | None, revision: str) -> bool:
    """With no record, the option has just been turned on, and only a change since then counts."""
    return revision != recorded if recorded else not revision.endswith(".0")


def _key(target: Target) -> tuple[str | None, str]:
    return target.namespace, f"{target.resource.kind}/{target.name}" if target.kind in _CONFIGS else ""


def _counter(live: Manifest) -> int:
    text = annotations_of(live).get(REVISION, "")
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _references(workload: Manifest) -> Iterator[str]:
    return (f"{kind}/{name}" for kind, name in configs_named_in(dig(workload, "spec", "template", "spec")))
