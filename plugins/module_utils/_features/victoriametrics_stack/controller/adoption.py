"""Takes a parent over from the operator. The parent's finalizer goes last, so a run that ends early starts over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...._base.data import Manifest, annotations_of, describe, dig, is_terminating, owner_references_of, uid_of
from ...._cluster.discovery import PVCS, SECRETS, Resource
from ...._controller.index import Index
from ...._engine import Engine, Identity, Outcome, Target
from ..core.objects import KubeObject
from ..parents.components import SINGLES
from .desired_objects import Desired
from .failures import raise_unless_done
from .ownership import FINALIZER, has_finalizer
from .source import ClusterSource

ADOPTED = "steadystate.k8s/adopted"
OPERATOR_IS_BACK = (
    "The VictoriaMetrics operator is running: its finalizer has come back since this parent was adopted. Nothing was "
    f"changed. Stop the operator, remove the parent's annotation {ADOPTED}, and adopt it again."
)


def release_pvcs(engine: Engine, parent: KubeObject, index: Index) -> bool:
    """The operator owns a database's PVC, and relies on its finalizer to spare it when the parent is deleted.

    Return whether any was changed.
    """
    if parent.kind not in SINGLES or (parent.kind == "VMSingle" and dig(parent.spec, "removePvcAfterDelete") is True):
        return False
    uid = uid_of(parent.manifest)

    def without_parent(pvc: Manifest) -> list[Manifest]:
        others = [owner for owner in owner_references_of(pvc) if owner["uid"] != uid]
        if others == owner_references_of(pvc) or is_terminating(pvc):
            return []
        return [{"op": "add", "path": "/metadata/ownerReferences", "value": others}]

    owned = list(filter(without_parent, index.in_namespace(PVCS, parent.namespace).values()))
    for pvc in owned:
        outcome = engine.edit(PVCS, pvc, without_parent)
        raise_unless_done(outcome)
        index.take(outcome)
    return bool(owned)


def operator_is_back(parent: Manifest) -> bool:
    """Only a running operator puts its finalizer on a parent that we have taken it from."""
    return has_finalizer(parent) and annotations_of(parent).get(ADOPTED) == uid_of(parent)


def without_finalizer(engine: Engine, resource: Resource, listed: Manifest, is_parent: bool = False) -> Manifest:
    """Remove the operator's finalizer, and no other. Return the object as it then is, or as it last was."""

    def steps_for(live: Manifest) -> list[Manifest]:
        holds_data = resource == PVCS and is_terminating(live)
        if holds_data or not has_finalizer(live) or uid_of(live) != uid_of(listed):
            return []
        position = live["metadata"]["finalizers"].index(FINALIZER)
        steps: list[Manifest] = [{"op": "remove", "path": f"/metadata/finalizers/{position}"}]
        if is_parent:
            annotations = {**annotations_of(live), ADOPTED: uid_of(live)}
            steps.append({"op": "add", "path": "/metadata/annotations", "value": annotations})
        return steps

    if not has_finalizer(listed):
        return listed
    outcome = engine.edit(resource, listed, steps_for)
    raise_unless_done(outcome)
    return outcome.live or listed


def released(engine: Engine, children: Iterable[Target]) -> list[Target]:
    return [each.with_live(without_finalizer(engine, each.resource, each.live or {})) for each in children]


@dataclass
class Adoption:
    engine: Engine
    source: ClusterSource
    index: Index
    dry_run: bool
    _released: set[str] = field(default_factory=set)  # what several parents may select

    def release_children(self, desired: Desired, outcomes: Mapping[Identity, Outcome]) -> None:
        for identity, target in desired.targets.items():
            live = outcomes[identity].live if identity in outcomes else target.live
            if live and has_finalizer(live):
                # Beside a predicted child, the answer to a dry run would seem to undo the prediction.
                stored = self.index.get(target.resource, target.namespace, target.name) if self.dry_run else None
                without_finalizer(self.engine, target.resource, stored or live)

    def release_selected(self, desired: Desired) -> None:
        """The selected objects, and the Secrets of the VMUsers among them."""
        children = {describe(each.manifest) for each in desired.targets.values()}
        for selected, problems in desired.configuration.verdicts:
            if str(selected) not in children and (resource := self.source.resource_of(selected.kind)):
                self._release_once(resource, selected)
        for secret in desired.configuration.credential_secrets:
            if found := self.source.get("Secret", secret["metadata"]["namespace"], secret["metadata"]["name"]):
                self._release_once(SECRETS, found)

    def _release_once(self, resource: Resource, found: KubeObject) -> None:
        if str(found) not in self._released:
            without_finalizer(self.engine, resource, found.manifest)
            self._released.add(str(found))
