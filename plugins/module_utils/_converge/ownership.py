"""Who owns which fields of a live object, and how fields are taken over.

Server-side apply removes only what its own manager owned. So whatever else must go (a former manager's
fields, others' additions under `replace`, a default of an abandoned choice) is first moved into our entry.
The apply then removes it in the same write as the rest, and a run that dies in between leaves an
entry that no longer matches the manifest, which the next run sees.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from .._data import Manifest, dig
from . import fieldsets
from .fieldsets import FieldSet
from .manifests import LAST_APPLIED

_CLIENT_SIDE_APPLY = "kubectl-client-side-apply"
# What the cluster's own controllers write is allocated, not added.
_CONTROL_PLANE = {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "clusterrole-aggregation-controller"}
_NEVER_TAKEN: FieldSet = {"f:metadata": {"f:finalizers": {}}, "f:status": {}}
_OUTSIDE_THE_BODY: FieldSet = {"f:metadata": {}, "f:status": {}}


@dataclass(frozen=True)
class Ownership:
    entries: list[Manifest]
    manager: str

    @classmethod
    def of(cls, live: Manifest, manager: str) -> Ownership:
        return cls(live["metadata"].get("managedFields") or [], manager)

    def is_ours(self, entry: Manifest) -> bool:
        return (
            entry.get("manager") == self.manager and entry.get("operation") == "Apply" and not entry.get("subresource")
        )

    @property
    def ours(self) -> FieldSet:
        return next((_fields(entry) for entry in self.entries if self.is_ours(entry)), {})

    @property
    def our_version(self) -> str | None:
        return next((entry.get("apiVersion") for entry in self.entries if self.is_ours(entry)), None)

    @property
    def everyones(self) -> FieldSet:
        return fieldsets.union(map(_fields, self.entries))

    @property
    def others(self) -> FieldSet:
        return fieldsets.union(_fields(entry) for entry in self.entries if not self.is_ours(entry))

    @property
    def has_others(self) -> bool:
        return any(not self.is_ours(entry) and entry.get("subresource") != "status" for entry in self.entries)

    def predecessors(self, adopt_managers: Collection[str]) -> list[Manifest]:
        """Return the entries of the managers whose place we take, where they have anything to give."""
        return [
            entry
            for entry in self.entries
            if not self.is_ours(entry)
            and not entry.get("subresource")
            and (entry.get("manager") in (*adopt_managers, _CLIENT_SIDE_APPLY) or _keeps_a_copy(entry))
            and fieldsets.subtract(_fields(entry), _NEVER_TAKEN)
        ]

    def adopting(self, adopt_managers: Collection[str]) -> Ownership:
        predecessors = self.predecessors(adopt_managers)
        if not predecessors:
            return self
        return self._taking(
            lambda entry: fieldsets.subtract(_fields(entry), _NEVER_TAKEN) if entry in predecessors else {}
        )

    def taking_additions(self, spared: FieldSet) -> Ownership:
        """Take what people and other tools own outside metadata and status."""
        spared = {**spared, **_OUTSIDE_THE_BODY}
        return self._taking(
            lambda entry: {} if entry.get("manager") in _CONTROL_PLANE else fieldsets.subtract(_fields(entry), spared)
        )

    def taking(self, fields: FieldSet, api_version: str) -> Ownership:
        """Take these fields, whoever owns them, or if no one does."""
        if not fields:
            return self
        rest = [
            {**entry, "fieldsV1": fieldsets.subtract(_fields(entry), fields)}
            for entry in self.entries
            if not self.is_ours(entry)
        ]
        return self._with(rest, fields, api_version)

    def _taking(self, share_of: Callable[[Manifest], FieldSet]) -> Ownership:
        rest, taken, version = [], [], ""
        for entry in self.entries:
            if self.is_ours(entry):
                continue
            if share := share_of(entry):
                taken.append(share)
                version = version or entry["apiVersion"]
            rest.append({**entry, "fieldsV1": fieldsets.subtract(_fields(entry), share)})
        return self._with(rest, fieldsets.union(taken), version) if taken else self

    def _with(self, others: list[Manifest], gained: FieldSet, api_version: str) -> Ownership:
        blank = {"manager": self.manager, "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1"}
        ours = next((entry for entry in self.entries if self.is_ours(entry)), blank)
        ours = {**ours, "fieldsV1": fieldsets.union([_fields(ours), gained])}
        return Ownership([ours, *filter(_fields, others)], self.manager)


def _fields(entry: Manifest) -> FieldSet:
    return entry.get("fieldsV1") or {}


def _keeps_a_copy(entry: Manifest) -> bool:
    """Client-side apply goes by several names; what marks it is the annotation that it writes."""
    return (
        entry.get("operation") == "Update"
        and dig(entry, "fieldsV1", "f:metadata", "f:annotations", f"f:{LAST_APPLIED}") is not None
    )
