"""The folder crds/. Other releases may have the same CRDs, and other people objects of their kinds.

So a CRD is written only by the release that installed it, which an annotation names, and it is never deleted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, with_annotations, with_metadata
from ...._base.documents import Document
from ...._base.fields.managed_fields import Ownership, is_named
from ...._base.names import HELM_RELEASE
from ...._engine import Engine, Target
from ..job import Job
from .comparison import checked
from .members import is_applied_by

INSTALLED_BY = "steadystate.k8s/installed-by"


def crds_to_apply(job: Job, documents: Sequence[Document], release: str, predates_records: bool) -> list[Document]:
    """Return those that are missing or this release's own. Warn of each other one that differs."""
    owner = f"{job.namespace}/{release}"
    engine = Engine(job.cluster, job.options)
    targets = {}
    for document in documents:
        manifest = checked(document)
        resource = job.cluster.resource(manifest["apiVersion"], manifest["kind"])
        namespace = (manifest["metadata"].get("namespace") or job.namespace) if resource.namespaced else None
        target = Target(resource, with_metadata(manifest, namespace=namespace))
        targets[target.identity] = (target, document)
    outcomes = engine.read([target for target, document in targets.values()])
    outcomes.raise_first_error()
    due = []
    for target, document in targets.values():
        live = outcomes.of(target).live
        if not live or _is_ours(live, owner, job, predates_records):
            due.append(document._replace(manifest=with_annotations(document.manifest, {INSTALLED_BY: owner})))
        elif target.kind == kinds.CRD and not _is_part_of(target.manifest.get("spec"), live["spec"]):
            job.report.warn(
                "Someone else installed it, so it is left as it is, though the chart's differs. To have this release "
                "upgrade it, add its field manager to adopt_managers.",
                target.manifest,
            )
    return due


def _is_ours(live: Manifest, owner: str, job: Job, predates_records: bool) -> bool:
    marks = annotations_of(live)
    if INSTALLED_BY in marks or HELM_RELEASE in marks:
        return marks.get(INSTALLED_BY) == owner
    managers = [each.get("manager", "") for each in Ownership.of(live, "").entries if not each.get("subresource")]
    is_adopted = any(is_named(each, job.options.adopt_managers) for each in managers)
    return is_adopted or (predates_records and is_applied_by(live, job.options.field_manager))


def _is_part_of(wanted: Any, live: Any) -> bool:
    """The server adds defaults at the top of a CRD's spec, and drops empty values anywhere."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        is_schema = "properties" in wanted and "properties" in live
        has_same_fields = not is_schema or dict(wanted["properties"] or {}).keys() == live["properties"].keys()
        return has_same_fields and all(_is_part_of(item, live.get(key)) for key, item in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and all(map(_is_part_of, wanted, live))
    return bool(wanted == live or (not wanted and not live))
