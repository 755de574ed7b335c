"""Tells by an Event that an object has failed or recovered, so that `kubectl describe` shows it.

An Event follows a status that was written, so there is one for each change, however many runs see it.
"""

from __future__ import annotations

import hashlib

from ...._base.data import Manifest, dig, uid_of
from ...._base.reasons import AnyReason, Reason
from ...._cluster.client import Cluster, Write
from ...._cluster.discovery import EVENTS
from ...._cluster.errors import ApiError
from ...._engine import shortened
from ..core.status import fault_in
from .kinds import FIELD_MANAGER

_LONGEST_MESSAGE = 1000
_LONGEST_PREFIX = 200  # of an Event's name


class Events:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._forbidden: set[str] = set()  # namespaces

    def tell(self, before: Manifest, after: Manifest, reason: AnyReason, now: str) -> None:
        """`reason` is that of the failure, if there is one. The status says it all too, so an Event may be lost."""
        namespace = after["metadata"]["namespace"]
        news = _news(before, after, reason)
        if news is None or namespace in self._forbidden:
            return
        try:
            self._cluster.create(EVENTS, {**_about(after, now), **news}, Write(FIELD_MANAGER))
        except ApiError as error:
            if error.code == 403:
                self._forbidden.add(namespace)


def _news(before: Manifest, after: Manifest, reason: AnyReason) -> Manifest | None:
    old, new = fault_in(before), fault_in(after)
    # The words for a crashing container change with each of its restarts.
    if new and new != old and not (old and reason == Reason.NOT_READY):
        return {"type": "Warning", "reason": str(reason), "message": shortened(new, _LONGEST_MESSAGE)}
    state = dig(after, "status", "updateStatus")
    if old and not new and state in ("operational", "expanding"):
        return {"type": "Normal", "reason": str(Reason.RECOVERED), "message": f"It no longer fails, and is {state}."}
    return None


def _about(live: Manifest, now: str) -> Manifest:
    """The name follows from the object's version, so a request that is sent again makes no second Event."""
    name, namespace, version = (live["metadata"][key] for key in ("name", "namespace", "resourceVersion"))
    digest = hashlib.sha256(f"{uid_of(live)}/{version}".encode()).hexdigest()[:16]
    subject = {key: live[key] for key in ("apiVersion", "kind")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name[:_LONGEST_PREFIX].rstrip('.-')}.{digest}", "namespace": namespace},
        "involvedObject": {**subject, "name": name, "namespace": namespace, "uid": uid_of(live)},
        "source": {"component": FIELD_MANAGER},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
