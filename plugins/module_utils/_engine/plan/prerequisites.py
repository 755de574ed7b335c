"""Tracks what earlier waves created, or in check mode would have created, and later objects depend on."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from ..._base import kinds
from ..._base.data import Manifest, dig, labels_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import NAMESPACES, Resource
from ..._cluster.errors import ApiError
from ..crds import first_violation, served_by
from ..model import Identity, Options, Prediction, Target
from ..plans import Plan
from .rejections import breaks_limit_range, is_invalid

_SCHEMA_LAG_SECONDS = 10  # The server starts to use a changed CRD within this time.
_DEFAULT_NAMESPACE = "default"
_LOOKED_UP_BY_ADMISSION = ("ServiceAccount", "Role", "ClusterRole", "PriorityClass", "RuntimeClass")
_LIMIT_RANGE = ("", "LimitRange")
_QUOTA = ("", "ResourceQuota")


class Prerequisites:
    def __init__(self, cluster: Cluster, options: Options, predictions: list[Prediction]) -> None:
        self._cluster = cluster
        self._options = options
        self._crds: dict[kinds.GroupKind, Manifest] = {}
        self._crds_changed_at = 0.0
        self._created: set[tuple[str, str | None, str]] = set()
        self._namespace_exists: dict[str, bool] = {}
        self._unblocked: set[Identity] = set()
        self._changed_admission: set[tuple[kinds.GroupKind, str]] = set()  # with the namespace in which it counts
        self._predictions = predictions
        for prediction in predictions:
            self._take_in(prediction)

    def note(self, target: Target, plan: Plan) -> None:
        """Remember a change, if other objects may depend on it."""
        named = target.resource.blank(target.namespace, target.name)
        is_looked_up = target.kind == kinds.NAMESPACE or target.resource.kind in _LOOKED_UP_BY_ADMISSION
        if target.kind == kinds.CRD and plan.after:
            prediction = Prediction(plan.action, target.manifest)
        elif (is_looked_up and plan.action == "created") or _changes_admission(target, plan):
            prediction = Prediction(plan.action, named)
        else:
            return
        self._take_in(prediction)
        self._predictions.append(prediction)

    def _take_in(self, prediction: Prediction) -> None:
        action, manifest = prediction
        kind = kinds.group_kind(manifest)
        namespace, name = manifest["metadata"].get("namespace"), manifest["metadata"]["name"]
        if kind == kinds.CRD:
            self._crds.update({(resource.group, resource.kind): manifest for resource in served_by(manifest)})
            self._crds_changed_at = time.monotonic()
        elif kind in (_LIMIT_RANGE, _QUOTA) or action != "created":
            self._changed_admission.add((kind, namespace or name))
        else:
            self._created.add((kind[1], namespace, name))

    def note_unblocked(self, target: Target) -> bool:
        """Record that a real run would have removed what blocks the object.

        Return False if that was already recorded.
        """
        is_first_time = target.identity not in self._unblocked
        self._unblocked.add(target.identity)
        return is_first_time

    def has_written(self, crd: Target) -> bool:
        return any(manifest is crd.manifest for manifest in self._crds.values())

    def has_changed_crd(self, target: Target) -> bool:
        return target.kind in self._crds

    def will_create_namespace(self, name: str | None) -> bool:
        return self._options.dry_run and ("Namespace", None, name) in self._created

    def readable(self, target: Target) -> Resource | None:
        """Return the resource through which the object can be read now.

        In check mode, a new CRD version is not served.
        """
        if not (self._options.dry_run and self.has_changed_crd(target)):
            return target.resource
        if self._cluster.is_predicted(target.resource, target.manifest):
            return target.resource
        discovery = self._cluster.discovery
        return discovery.find(target.resource.api_version, target.resource.kind) or discovery.preferred(*target.kind)

    def is_lagging(self, target: Target, error: ApiError) -> bool:
        """Whether the server rejected the object because it still uses the schema that this run has just replaced."""
        return (
            not self._options.dry_run
            and self._is_schema_error(target, error)
            and time.monotonic() < self._crds_changed_at + _SCHEMA_LAG_SECONDS
            and first_violation(self._crds[target.kind], target.manifest) is None
        )

    def raise_unless_prerequisite_pending(self, target: Target, error: ApiError) -> None:
        """Return if a dry run failed only because something that a real run creates first is missing.

        Otherwise raise.
        """
        if not self._options.dry_run:
            raise error
        if target.identity in self._unblocked:
            return
        if self._is_schema_error(target, error):
            self.check_schema(target)
            self._raise_if_namespace_missing(target.namespace)
        elif error.code == 404 and self.will_create_namespace(target.namespace):
            self._validate_in_default_namespace(target)
        elif not self._names_a_missing_prerequisite(target, error) and not self._is_refused_by_old_rules(target, error):
            raise error

    def check_schema(self, target: Target) -> None:
        """In check mode, raise if the object violates the CRD that a real run would have installed by then."""
        crd = self._crds.get(target.kind) if self._options.dry_run else None
        if crd and (violation := first_violation(crd, target.manifest)):
            raise SteadyStateError(f"The CustomResourceDefinition of this run refuses it: {violation}.", Reason.INVALID)

    def _is_schema_error(self, target: Target, error: ApiError) -> bool:
        return self.has_changed_crd(target) and (error.code == 404 or error.is_schema_mismatch or is_invalid(error))

    def _names_a_missing_prerequisite(self, target: Target, error: ApiError) -> bool:
        message = str(error).lower()
        return (
            error.code in (403, 404)
            and "found" in message
            and any(
                namespace in (None, target.namespace)
                and re.search(rf'{kind.lower()}\S* (with name {re.escape(name)} |"{re.escape(name)}")', message)
                for kind, namespace, name in self._created
            )
        )

    def _is_refused_by_old_rules(self, target: Target, error: ApiError) -> bool:
        """Whether Pod Security, a LimitRange or a quota refused the object, and a real run changes that first."""
        why = str(error)
        changed = {
            kind
            for kind in (kinds.NAMESPACE, _LIMIT_RANGE, _QUOTA)
            if (kind, target.namespace) in self._changed_admission
        }
        return error.code == 403 and (
            (kinds.NAMESPACE in changed and "violates PodSecurity" in why)
            or (_QUOTA in changed and "quota: " in why)
            # A LimitRange's defaults are part of what a quota counts.
            or (_LIMIT_RANGE in changed and (breaks_limit_range(why) or "quota: " in why))
        )

    def _raise_if_namespace_missing(self, name: str | None) -> None:
        if not name or self.will_create_namespace(name):
            return
        if name not in self._namespace_exists:
            self._namespace_exists[name] = True
            with suppress(ApiError):  # A namespaced user may not be allowed to read Namespaces.
                self._namespace_exists[name] = self._cluster.get(NAMESPACES, None, name) is not None
        if not self._namespace_exists[name]:
            raise SteadyStateError(f'namespaces "{name}" not found', Reason.NOT_FOUND)

    def _validate_in_default_namespace(self, target: Target) -> None:
        """Dry-run the object in a namespace that exists. Only a validation error also holds for its own namespace."""
        if self._options.namespaces:
            return
        # An object of the same name may exist there. No object has this resourceVersion, so the dry run cannot become
        # an update of it.
        moved = with_metadata(target.manifest, namespace=_DEFAULT_NAMESPACE, resourceVersion="1")
        try:
            self._cluster.apply(target.resource, moved, Write(self._options.field_manager, True, lambda text: None))
        except ApiError as error:
            if is_invalid(error):
                raise


def _changes_admission(target: Target, plan: Plan) -> bool:
    before, after = plan.before or {}, plan.after or {}
    if target.kind == kinds.NAMESPACE:
        return bool(after) and _pod_security(before) != _pod_security(after)
    return target.kind in (_LIMIT_RANGE, _QUOTA) and dig(before, "spec") != dig(after, "spec")


def _pod_security(namespace: Manifest) -> dict[str, str]:
    return {key: value for key, value in labels_of(namespace).items() if key.startswith("pod-security.kubernetes.io/")}
