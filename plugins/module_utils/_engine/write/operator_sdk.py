"""Ties the objects of a run to a custom resource of the Operator SDK, so that a change to one starts the next run.

The SDK's proxy leaves a server-side apply alone. It watches a kind once it has served, by name and from its cache,
an object that has these annotations. Owner references would also do, but the objects have owners of their own.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from ..._base.data import Manifest, annotations_of, with_annotations
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..model import ObjectPolicy, PolicyWrapper, SkipReason, Target

_RESOURCE = "operator-sdk/primary-resource"
_TYPE = "operator-sdk/primary-resource-type"
_CACHE_LAG = 0.2


class OperatorResource:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        kind, slash, name = cluster.operator_resource.partition("/")
        self._annotations = {_TYPE: kind, _RESOURCE: name}
        self._policies: list[tuple[Target, _OperatorResourcePolicy]] = []

    def marked(self, target: Target) -> Target:
        policy = _OperatorResourcePolicy(target.policy, self._annotations, may_adopt=True)
        self._policies.append((target, policy))
        return replace(target, manifest=with_annotations(target.manifest, self._annotations), policy=policy)

    def guarded(self, target: Target) -> Target:
        """Return a target that is deleted only if its annotations name this custom resource."""
        return replace(target, policy=_OperatorResourcePolicy(target.policy, self._annotations, may_adopt=False))

    def start_watches(self) -> None:
        samples: dict[Resource, Target] = {
            target.resource: target for target, policy in self._policies if not policy.was_skipped
        }
        if samples:
            time.sleep(_CACHE_LAG)
        for resource, target in samples.items():
            with suppress(ApiError):  # If the watch does not start, the periodic reconcile still repairs drift.
                self._cluster.get(resource, target.namespace, target.name)


class _OperatorResourcePolicy(PolicyWrapper):
    """Wraps a feature's policy, and adds the Operator SDK's primary-resource annotations."""

    def __init__(self, inner: ObjectPolicy, annotations: dict[str, str], may_adopt: bool) -> None:
        super().__init__(inner)
        self._annotations = annotations
        self._may_adopt = may_adopt
        self.was_skipped = False

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        skip_reason = self._inner.skip_reason(live)
        is_adoptable = self._may_adopt and _RESOURCE not in annotations_of(live)
        if not skip_reason and not is_adoptable and not self._has_annotations(live):
            skip_reason = SkipReason(
                Reason.NOT_OURS, f"{self._annotations[_RESOURCE]} did not make it, so it stays.", warn=False
            )
        self.was_skipped = skip_reason is not None
        return skip_reason

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        return with_annotations(self._inner.adjust_to_live(manifest, live), self._annotations)

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return self._has_annotations(live) and self._inner.is_equivalent(desired, live)

    def _has_annotations(self, live: Manifest) -> bool:
        return self._annotations.items() <= annotations_of(live).items()
