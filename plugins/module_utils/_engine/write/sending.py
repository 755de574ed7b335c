"""Sends the writes of one plan."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from ..._base.data import Manifest, with_metadata
from ..._base.fields.compare import Location, differences
from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster, Write, version_guard
from ..._cluster.errors import ApiError
from ..model import Target
from ..plan import rejections
from ..plan.creation import create
from ..plans import Plan

_RELEASE_SECONDS = 30  # Admission and the quota controller notice within this time that an object is gone.
_RELEASE_POLL = 0.25


@dataclass(frozen=True)
class Sender:
    cluster: Cluster
    target: Target
    write: Write
    force: bool

    def create(self, body: Manifest) -> Manifest:
        return create(self.cluster, self.target.resource, body, self.write)

    def create_successor(self, body: Manifest) -> Manifest:
        """Create an object whose predecessor has just gone. Admission may count that one for a moment longer."""
        deadline = time.monotonic() + _RELEASE_SECONDS
        while True:
            try:
                return self.create(body)
            except ApiError as error:
                is_held = rejections.names_as_holder(str(error), self.target.namespace, self.target.name)
                if not (is_held or rejections.exceeded_quota(str(error))) or time.monotonic() > deadline:
                    raise
            time.sleep(_RELEASE_POLL)

    def update(self, plan: Plan) -> Iterator[Manifest]:
        """Yield the object after each write that changes its values."""
        resource, body = self.target.resource, plan.body
        if plan.rewrite:
            yield (live := self.cluster.patch(resource, self.target.manifest, list(plan.rewrite), self.write))
            if not body:
                return
            body = _following(live, body)
        if plan.takeover is not None:
            takeover = {"managedFields": plan.takeover, "resourceVersion": body["metadata"]["resourceVersion"]}
            body = _following(self.cluster.patch(resource, body, {"metadata": takeover}, self.write), body)
        if plan.emptying:
            yield (live := self.cluster.patch(resource, body, [version_guard(body), *plan.emptying], self.write))
            body = _following(live, body)
        try:
            yield (live := self.cluster.apply(resource, body, self.write, self.force))
        except ApiError as error:
            if not (plan.rewrite and rejections.cannot_read_live(error)):
                raise
            if self.write.warn:
                self.write.warn(f"Until this is mended, a field that leaves the manifest will stay: {error}")
            return
        # An emptied map or list takes a second apply. A controller answers the first one at once, so the second
        # has only the uid as its precondition.
        if plan.after and _lacks_an_empty_value(live, plan.after):
            yield self.cluster.apply(resource, with_metadata(body, resourceVersion=None), self.write, self.force)


def _following(written: Manifest, body: Manifest) -> Manifest:
    return with_metadata(body, resourceVersion=written["metadata"]["resourceVersion"])


def _lacks_an_empty_value(live: Manifest, predicted: Manifest) -> bool:
    def is_empty(location: Location) -> bool:
        value: Any = predicted
        for step in location:
            value = value.get(step) if isinstance(value, dict) else value[step]
        return value in ({}, [])

    return any(map(is_empty, differences(live, predicted)))
