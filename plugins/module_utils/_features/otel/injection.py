"""The two annotations of a Deployment's pod template: one asks for the sidecar, and one rolls the pods."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

from ..._base.data import Manifest, annotations_of, controller_of, dig, is_terminating
from ..._base.fields import fieldsets
from ..._base.fields.managed_fields import Ownership, fields_in
from ..._base.names import SIDECAR_MANAGER
from ..._base.reasons import Reason
from ..._cluster.discovery import Resource
from ..._engine import SkipReason
from .pitfalls import INJECT_ANNOTATION

DEPLOYMENTS = Resource("apps/v1", "Deployment", "deployments", namespaced=True)
REVISION_ANNOTATION = "steadystate.k8s/collector-revision"
_INJECT_PATH = ("spec", "template", "metadata", "annotations", INJECT_ANNOTATION)


def revision_of(collector: Manifest, image: str | None) -> str:
    """Return the collector's name, and a hash of all that the operator copies from it into a pod."""
    copied = json.dumps({**collector["spec"], "image": image}, sort_keys=True)
    return f"{collector['metadata']['name']}/{hashlib.sha256(copied.encode()).hexdigest()[:12]}"


def template_annotations(deployment: Manifest) -> Mapping[str, str]:
    return annotations_of(dig(deployment, "spec", "template", default={}))


def injecting(collector: str, revision: str, live: Manifest) -> Manifest | SkipReason | None:
    """Return the merge patch that gives the Deployment's pods this revision of the collector."""
    if is_terminating(live):
        return _left_alone(Reason.TERMINATING, "It is being deleted.")
    if owner := controller_of(live):
        return _left_alone(Reason.CONTROLLED, f"{owner['kind']} {owner['name']} controls it, and would undo a patch.")
    annotations = template_annotations(live)
    if (other := _collector_in(annotations)) not in ("", collector):
        why = f"It has the collector {other} of another entry. Remove that entry with state=absent first."
        return _left_alone(Reason.NOT_OURS, why)
    asked = annotations.get(INJECT_ANNOTATION)
    if asked not in (None, collector, f"{live['metadata']['namespace']}/{collector}"):
        why = f"Someone else set its {INJECT_ANNOTATION} to {asked!r}. Remove that, or set it to {collector}."
        return _left_alone(Reason.NOT_OURS, why)
    wanted = {INJECT_ANNOTATION: asked or collector, REVISION_ANNOTATION: revision}
    return _patch({key: value for key, value in wanted.items() if annotations.get(key) != value})


def taking_back(collector: str, live: Manifest) -> Manifest | None:
    """Return the merge patch that removes what `injecting` added. An annotation that another has set too stays."""
    annotations = template_annotations(live)
    removed: dict[str, str | None] = {}
    if _collector_in(annotations) == collector:
        removed[REVISION_ANNOTATION] = None
    entries = Ownership.of(live, SIDECAR_MANAGER).entries
    setters = {entry.get("manager") for entry in entries if fieldsets.has(fields_in(entry), _INJECT_PATH)}
    if annotations.get(INJECT_ANNOTATION) == collector and setters == {SIDECAR_MANAGER}:
        removed[INJECT_ANNOTATION] = None
    return _patch(removed)


def _collector_in(annotations: Mapping[str, str]) -> str:
    return annotations.get(REVISION_ANNOTATION, "").partition("/")[0]


def _left_alone(reason: Reason, why: str) -> SkipReason:
    return SkipReason(reason, f"{why} It was given no sidecar and no ScaledObject.")


def _patch(annotations: Mapping[str, str | None]) -> Manifest | None:
    return {"spec": {"template": {"metadata": {"annotations": dict(annotations)}}}} if annotations else None
