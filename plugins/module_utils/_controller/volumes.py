"""The one way to grow a PersistentVolumeClaim. It grows in place, and is never replaced."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from .._base.data import Manifest, dig, is_terminating, uid_of
from .._base.fields import fieldsets
from .._base.fields.managed_fields import fields_in
from .._base.quantity import value_of
from .._cluster.client import Cluster
from .._cluster.discovery import PVCS
from .._cluster.errors import ApiError
from .._engine import Engine, Options, Outcome

_REQUEST = ("spec", "resources", "requests", "storage")


def request_of(pvc: Manifest | None) -> Any:
    return dig(pvc, *_REQUEST)


def is_less(size: Any, other: Any) -> bool:
    """A size that is missing counts as zero."""
    return _bytes(size) < _bytes(other)


def is_bound(pvc: Manifest | None) -> bool:
    return bool(dig(pvc, "status", "phase") == "Bound")


def capacity_of(pvc: Manifest | None) -> Any:
    return dig(pvc, "status", "capacity", "storage")


def can_request(pvc: Manifest, size: Any, manager: str) -> bool:
    """Whether the request may become this other one. One of our own may fall again while it is above the capacity."""
    request, capacity = request_of(pvc), capacity_of(pvc)
    if is_less(size, request) and capacity and is_less(capacity, size):
        own = (each for each in pvc["metadata"].get("managedFields", ()) if each.get("manager") == manager)
        return any(fieldsets.has(fields_in(each), _REQUEST) for each in own)
    return is_less(request, size)


class PvcUpdate(NamedTuple):
    outcome: Outcome
    refusal: ApiError | None  # why the server will not let it grow


class PvcWriter:
    """It reports nothing. Without `may_retry` a conflict is an error, for a caller that then starts over."""

    def __init__(self, cluster: Cluster, options: Options, may_retry: bool = True) -> None:
        self._engine = Engine(cluster, options)
        self._trial_engine = Engine(cluster, replace(options, dry_run=True))
        self._may_retry = may_retry
        self._manager = options.field_manager

    def grow(self, pvc: Manifest, size: Any, metadata_for: Callable[[Manifest], Manifest]) -> PvcUpdate:
        """Set the request to `size` if the PVC is bound and the server agrees, and add metadata in the same write."""

        def patch_for(live: Manifest, grows: bool) -> Manifest:
            patch: Manifest = {}
            if metadata := metadata_for(live):
                patch["metadata"] = metadata
            if grows and can_request(live, size, self._manager):
                patch["spec"] = {"resources": {"requests": {"storage": size}}}
            return patch

        is_due = is_bound(pvc) and can_request(pvc, size, self._manager)
        refusal = self.refusal(pvc, lambda live: patch_for(live, grows=True)) if is_due else None
        grows = is_due and refusal is None
        return PvcUpdate(self._edit(self._engine, pvc, lambda live: patch_for(live, grows)), refusal)

    def refusal(self, pvc: Manifest, patch_for: Callable[[Manifest], Manifest]) -> ApiError | None:
        """Ask by a dry run, or a change that is refused would be a write in every run.

        The server knows the PVC's class and the quotas, so its answer needs no right to read either.
        """
        error = self._edit(self._trial_engine, pvc, patch_for).error
        if error is None or (isinstance(error, ApiError) and error.code in (400, 403, 422)):
            return error
        raise error

    def _edit(self, engine: Engine, pvc: Manifest, patch_for: Callable[[Manifest], Manifest]) -> Outcome:
        def change(live: Manifest) -> Manifest | None:
            return patch_for(live) if uid_of(live) == uid_of(pvc) and not is_terminating(live) else None

        return engine.edit(PVCS, pvc, change, may_retry=self._may_retry)


def _bytes(size: Any) -> Fraction:
    return value_of(str(size or 0)) or Fraction(0)
