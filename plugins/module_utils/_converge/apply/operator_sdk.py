"""Ties the objects of a run to a custom resource of the Operator SDK, so that a change to one starts the next run.

The SDK's proxy leaves a server-side apply alone. It watches a kind once it has served, by name and from its cache,
an object that has these annotations. Owner references would also do, but the objects have owners of their own.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..._data import Manifest, annotations_of, with_annotations
from ..model import Objection, Steward, StewardWrapper, Target

_RESOURCE = "operator-sdk/primary-resource"
_TYPE = "operator-sdk/primary-resource-type"
_CACHE_LAG = 0.2


class Dependents:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        kind, slash, name = cluster.operator_resource.partition("/")
        self._marks = {_TYPE: kind, _RESOURCE: name}
        self._stewards: list[tuple[Target, _Dependent]] = []

    def marked(self, target: Target) -> Target:
        steward = _Dependent(target.steward, self._marks, may_take=True)
        self._stewards.append((target, steward))
        return replace(target, manifest=with_annotations(target.manifest, self._marks), steward=steward)

    def guarded(self, target: Target) -> Target:
        """Return a target that is deleted only if it is this resource's."""
        return replace(target, steward=_Dependent(target.steward, self._marks, may_take=False))

    def start_watches(self) -> None:
        samples: dict[Resource, Target] = {
            target.resource: target for target, steward in self._stewards if not steward.has_objected
        }
        time.sleep(_CACHE_LAG if samples else 0)
        for resource, target in samples.items():
            with suppress(ApiError):  # without the watch, the period still repairs
                self._cluster.get(resource, target.namespace, target.name)


class _Dependent(StewardWrapper):
    """The feature's own steward, and the marks on top."""

    def __init__(self, inner: Steward, marks: dict[str, str], may_take: bool) -> None:
        super().__init__(inner)
        self._marks = marks
        self._may_take = may_take
        self.has_objected = False

    def objection(self, live: Manifest) -> Objection | None:
        objection = self._inner.objection(live)
        is_free = self._may_take and _RESOURCE not in annotations_of(live)
        if not objection and not is_free and not self._is_marked(live):
            objection = Objection("NotOurs", f"{self._marks[_RESOURCE]} did not make it, so it stays.", warn=False)
        self.has_objected = objection is not None
        return objection

    def tailored(self, manifest: Manifest, live: Manifest) -> Manifest:
        return with_annotations(self._inner.tailored(manifest, live), self._marks)

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return self._is_marked(live) and self._inner.is_equivalent(desired, live)

    def _is_marked(self, live: Manifest) -> bool:
        return self._marks.items() <= annotations_of(live).items()
