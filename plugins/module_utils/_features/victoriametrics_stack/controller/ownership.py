"""Whose a live object is. A parent's author chooses its children's names, so a name proves nothing."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, controller_of, dig, labels_of, owner_references_of, uid_of, with_labels
from ...._base.reasons import Reason
from ...._engine import SkipReason
from ..core.objects import KubeObject
from .kinds import CHILD_LABEL

FINALIZER = "apps.victoriametrics.com/finalizer"
# A parent cannot own what is outside its namespace, so these name it instead.
PARENT_LABELS = ("steadystate.k8s/parent-kind", "steadystate.k8s/parent-namespace", "steadystate.k8s/parent-name")
NAME, INSTANCE = "app.kubernetes.io/name", "app.kubernetes.io/instance"
_SELECTOR_LABELS = (NAME, INSTANCE, "app.kubernetes.io/component", "managed-by")
NOT_OURS = SkipReason(
    Reason.NOT_OURS, "Its name is taken by an object that the parent does not control. Rename either.", warn=False
)


class ParentName(NamedTuple):
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, parent: KubeObject) -> ParentName:
        return cls(parent.kind, parent.namespace, parent.name)


def is_outside(child: Manifest, parent: KubeObject) -> bool:
    return bool(dig(child, "metadata", "namespace") != parent.namespace)


def marked(child: Manifest, parent: KubeObject) -> Manifest:
    return with_labels(child, dict(zip(PARENT_LABELS, ParentName.of(parent)))) if is_outside(child, parent) else child


def marked_parent(live: Manifest) -> ParentName | None:
    names = [labels_of(live).get(label, "") for label in PARENT_LABELS]
    return ParentName(*names) if all(names) else None


def controller_uid(live: Manifest) -> str | None:
    return (controller_of(live) or {}).get("uid")


def has_child_label(live: Manifest) -> bool:
    key, equals, value = CHILD_LABEL.partition("=")
    return labels_of(live).get(key) == value


def is_child(live: Manifest, parent: KubeObject) -> bool:
    """Whether the parent controls the object, or it is a role that we or the operator made for it elsewhere."""
    if not is_outside(live, parent):
        return controller_uid(live) == uid_of(parent.manifest)
    if any(owner.get("kind") != "CustomResourceDefinition" for owner in owner_references_of(live)):
        return False
    if mark := marked_parent(live):
        return mark == ParentName.of(parent)
    labels = labels_of(live)
    has_labels = (labels.get(NAME), labels.get(INSTANCE)) == (parent.kind.lower(), parent.name)
    return has_labels and str(live["metadata"]["name"]).startswith(f"monitoring:{parent.namespace}:")


def may_write(wanted: Manifest, live: Manifest, parent: KubeObject, adopt: bool) -> bool:
    """With `adopt`, that includes what an earlier parent of this name has orphaned."""
    is_orphan = adopt and not owner_references_of(live) and not is_outside(live, parent)
    if is_orphan or (live["kind"] == "PersistentVolumeClaim" and not controller_of(live)):
        return all(labels_of(live).get(label) == labels_of(wanted).get(label) for label in _SELECTOR_LABELS)
    return is_child(live, parent)


def has_finalizer(live: Manifest) -> bool:
    return FINALIZER in dig(live, "metadata", "finalizers", default=())


def trimmed(live: Manifest) -> Manifest:
    """managedFields are the larger part of an object, and matter only for those that we apply."""
    if not has_child_label(live):
        live["metadata"].pop("managedFields", None)
    return live
