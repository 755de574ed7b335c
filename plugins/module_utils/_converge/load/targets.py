"""Finds each manifest's resource and namespace, and refuses a set that cannot be applied as a whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError, KindNotServed
from ..._data import Manifest, describe, with_metadata
from ..._errors import InputError
from .. import kinds
from ..model import Identity, ObjectPolicy, Target
from ..plan.compare import differences, pointer
from ..report.report import Report
from .crds import served_by
from .sources import Document


@dataclass(frozen=True)
class Placement:
    """Where objects go: `default` for those that name no namespace, and never outside `allowed`, if it has any."""

    default: str | None
    allowed: Sequence[str] = ()


def resolve(
    cluster: Cluster,
    documents: Sequence[Document],
    placement: Placement,
    report: Report,
    state: str,
    policy: ObjectPolicy,
) -> list[Target]:
    """Return one target for each object. Only with the state `present` must its kind be served."""
    absent = state == "absent"
    crds = (
        []
        if state != "present"
        else [manifest for manifest, origin in documents if kinds.group_kind(manifest) == kinds.CRD]
    )
    defined = {(resource.api_version, resource.kind): resource for crd in crds for resource in served_by(crd)}
    found: dict[Identity, tuple[Target, str]] = {}
    for manifest, origin in documents:
        try:
            resource = defined.get((manifest["apiVersion"], manifest["kind"])) or _discover(cluster, manifest, state)
            if resource is None:
                if absent:
                    report.unchanged()
                else:
                    report.skipped(
                        manifest, KindNotServed.reason, "Its kind is not served, so there is nothing to patch."
                    )
                continue
            target = Target(resource, _with_namespace(manifest, resource, placement), policy=policy)
        except ApiError as error:
            if error.code < 500:
                raise
            report.failed(
                manifest, ApiError(error.code, {"reason": error.reason, "message": f"Its API is down: {error}"})
            )
            continue
        except (InputError, KindNotServed) as error:
            raise InputError(f"{origin}: {describe(manifest)}: {error}", error.reason) from None
        first, first_origin = found.setdefault(target.identity, (target, origin))
        if (
            first is not target
            and not absent
            and (changed := differences(first.manifest, target.manifest, with_status=True))
        ):
            raise InputError(
                f"{describe(target.manifest)} is given twice, and the copies differ at {pointer(changed[0])} "
                f"({first_origin}; {origin}). Remove one."
            )
    return [target for target, origin in found.values()]


def _discover(cluster: Cluster, manifest: Manifest, state: str) -> Resource | None:
    # A delete may use any served version of the kind. A write needs the manifest's own version, because the fields
    # differ between versions.
    if state == "absent":
        return _at_any_version(cluster, manifest)
    if state == "patched" and not _at_any_version(cluster, manifest):
        return None
    return cluster.resource(manifest["apiVersion"], manifest["kind"])


def _at_any_version(cluster: Cluster, manifest: Manifest) -> Resource | None:
    return cluster.discovery.find(manifest["apiVersion"], manifest["kind"]) or cluster.discovery.preferred(
        *kinds.group_kind(manifest)
    )


def _with_namespace(manifest: Manifest, resource: Resource, placement: Placement) -> Manifest:
    namespace = (manifest["metadata"].get("namespace") or placement.default) if resource.namespaced else None
    if resource.namespaced and not namespace:
        raise InputError("it has no namespace. Set metadata.namespace, or the task's namespace.")
    if namespace and placement.allowed and namespace not in placement.allowed:
        raise InputError(f"the namespace {namespace} is not one of namespaces ({', '.join(placement.allowed)}).")
    placed = with_metadata(manifest, namespace=namespace)
    if resource.has_status:
        placed.pop("status", None)
    return placed
