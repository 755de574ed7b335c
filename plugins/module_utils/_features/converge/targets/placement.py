"""Finds each manifest's resource and namespace, and refuses a set that cannot be applied as a whole."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ...._base import kinds
from ...._base.data import Manifest, describe, group_of, with_metadata
from ...._base.documents import Document
from ...._base.errors import InputError
from ...._base.fields.compare import differences, pointer
from ...._base.quick_dataclass import dataclass
from ...._cluster.client import Cluster
from ...._cluster.discovery import CRDS, Resource
from ...._cluster.errors import ApiError, KindNotServed
from ...._engine import Identity, ObjectPolicy, Report, Target, served_by
from .nulls import Schemas

_WAIT_IF_DEFINED = 10
_WAIT_IF_UNKNOWN = 1
_DISCOVERY_POLL = 0.2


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
    predicted_crds: Sequence[Manifest] = (),
) -> tuple[list[Target], bool]:
    """Return one target for each object, and whether any has failed since its API is down.

    Only with the state `present` must its kind be served.
    `predicted_crds` are those that earlier tasks would have installed, if they had not run in check mode.
    """
    absent = state == "absent"
    crds = [*predicted_crds, *(each.manifest for each in documents if kinds.group_kind(each.manifest) == kinds.CRD)]
    removed_with_crd = {(resource.group, resource.kind) for crd in crds for resource in served_by(crd)}
    installed = {
        resource: crd for crd in (crds if state == "present" else predicted_crds) for resource in served_by(crd)
    }
    defined = {(resource.api_version, resource.kind): resource for resource in installed}
    schemas = Schemas(cluster, installed, report.warn)
    found: dict[Identity, tuple[Target, str]] = {}
    has_failures = False
    for document in documents:
        manifest, origin, release = document.manifest, document.origin, document.release
        try:
            resource = defined.get((manifest["apiVersion"], manifest["kind"])) or _discover(cluster, manifest, state)
            if resource is None:
                if absent:
                    report.unchanged()
                    if kinds.group_kind(manifest) not in removed_with_crd:
                        report.warn(_not_served_warning(manifest))
                else:
                    report.skipped(
                        manifest, KindNotServed.reason, "Its kind is not served, so there is nothing to patch."
                    )
                continue
            placed = _with_namespace(manifest, resource, placement)
            if not absent and not kinds.is_built_in(kinds.group_kind(manifest)):
                placed = schemas.with_meaningful_nulls(resource, placed)
            overrides = {"empties_data": True} if document.has_null_data else {}
            target = Target(resource, placed, policy=policy, overrides=overrides, release=release, patch=document.patch)
        except ApiError as error:
            if error.code < 500:
                raise
            has_failures = True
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
    return [target for target, origin in found.values()], has_failures


def _discover(cluster: Cluster, manifest: Manifest, state: str) -> Resource | None:
    # A delete may use any served version of the kind. A write needs the manifest's own version, because the fields
    # differ between versions.
    if state == "absent":
        return _at_any_version(cluster, manifest)
    if state == "patched" and not _at_any_version(cluster, manifest):
        return None
    return cluster.discovery.find(manifest["apiVersion"], manifest["kind"]) or _once_served(cluster, manifest)


def _once_served(cluster: Cluster, manifest: Manifest) -> Resource:
    """A kind is served a moment after its CRD is made. Wait for that, unless it is known that there is no such CRD."""
    api_version, kind = manifest["apiVersion"], manifest["kind"]
    deadline = time.monotonic() + _seconds_to_wait_for(cluster, manifest)
    while time.monotonic() < deadline and not cluster.discovery.find(api_version, kind):
        time.sleep(_DISCOVERY_POLL)
        cluster.discovery.forget()
    return cluster.resource(api_version, kind)


def _seconds_to_wait_for(cluster: Cluster, manifest: Manifest) -> float:
    if kinds.is_built_in(kinds.group_kind(manifest)):
        return 0
    try:
        names = [each["metadata"]["name"] for each in cluster.list(CRDS, metadata_only=True).items]
        crds = (cluster.get(CRDS, None, name) for name in names if name.partition(".")[2] == group_of(manifest))
        defined = {(each.api_version, each.kind) for crd in crds for each in served_by(crd or {})}
    except ApiError:
        return _WAIT_IF_UNKNOWN
    return _WAIT_IF_DEFINED if (manifest["apiVersion"], manifest["kind"]) in defined else 0


def _not_served_warning(manifest: Manifest) -> str:
    return (
        f"The cluster does not serve the kind {manifest['kind']} in {manifest['apiVersion']}, so there is nothing "
        "of it to delete. If you expected otherwise, check the spelling."
    )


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
