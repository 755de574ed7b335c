"""Who owns which fields of a live object, and how fields are taken over.

Server-side apply removes only what its own manager owned. So whatever else must go (a former manager's
fields, others' additions under `replace`, a default that no longer applies) is first moved into our entry.
The apply then removes it in the same write as the rest, and a run that dies in between leaves an
entry that no longer matches the manifest, which the next run sees.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase

from ..data import Manifest
from ..names import LAST_APPLIED, SIDECAR_MANAGER
from ..quick_dataclass import dataclass
from . import fieldsets
from .fieldsets import FieldSet
from .recorded_fields import entries_of

_CLIENT_SIDE_APPLY = "kubectl-client-side-apply"
# The fields that these managers write are allocated by the cluster, so `replace` does not treat them as additions.
CONTROL_PLANE = {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "clusterrole-aggregation-controller"}
# These would put back whatever was taken from them.
_LEFT_ALONE = {*CONTROL_PLANE, SIDECAR_MANAGER}
# Removing the annotation that `kubectl rollout restart` wrote would roll the pods once more.
_RESTARTED_AT = ("f:spec", "f:template", "f:metadata", "f:annotations", "f:kubectl.kubernetes.io/restartedAt")
_NEVER_TAKEN: FieldSet = {"f:metadata": {"f:finalizers": {}}, "f:status": {}, **fieldsets.from_keys(_RESTARTED_AT)}
_OUTSIDE_THE_BODY: FieldSet = {"f:metadata": {}, "f:status": {}}


@dataclass(frozen=True)
class Ownership:
    entries: list[Manifest]
    manager: str

    @classmethod
    def of(cls, live: Manifest, manager: str) -> Ownership:
        return cls(entries_of(live), manager)

    def is_ours(self, entry: Manifest) -> bool:
        return (
            entry.get("manager") == self.manager and entry.get("operation") == "Apply" and not entry.get("subresource")
        )

    @property
    def ours(self) -> FieldSet:
        return fields_in(self._our_entry)

    @property
    def our_version(self) -> str | None:
        return self._our_entry.get("apiVersion")

    @property
    def _our_entry(self) -> Manifest:
        for entry in self.entries:
            if self.is_ours(entry):
                return entry
        return {}

    @property
    def all_fields(self) -> FieldSet:
        return fieldsets.union(map(fields_in, self.entries))

    @property
    def others(self) -> FieldSet:
        return fieldsets.union(fields_in(entry) for entry in self.entries if not self.is_ours(entry))

    @property
    def has_others(self) -> bool:
        return any(not self.is_ours(entry) and entry.get("subresource") != "status" for entry in self.entries)

    def entries_to_adopt(self, adopt_managers: Collection[str], client_side: bool = True) -> list[Manifest]:
        """Return the managedFields entries of the managers that we replace, if they own anything that we may take."""
        return [
            entry
            for entry in self.entries
            if not self.is_ours(entry)
            and not entry.get("subresource")
            and (is_named(entry.get("manager", ""), adopt_managers) or (client_side and _is_client_side_apply(entry)))
            and fieldsets.subtract(fields_in(entry), _NEVER_TAKEN)
        ]

    def adopting(self, adopt_managers: Collection[str], client_side: bool = True) -> Ownership:
        entries_to_adopt = self.entries_to_adopt(adopt_managers, client_side)
        if not entries_to_adopt:
            return self
        return self._taking(
            lambda entry: fieldsets.subtract(fields_in(entry), _NEVER_TAKEN) if entry in entries_to_adopt else {}
        )

    def taking_additions(self, spared: FieldSet, client_side: bool) -> Ownership:
        """Take what people and other tools own outside metadata and status."""
        spared = {**spared, **_OUTSIDE_THE_BODY}

        def fields_to_take(entry: Manifest) -> FieldSet:
            # An autoscaler's manager name varies, such as k3s or vpa-recommender, but it always writes through `scale`.
            is_left_alone = entry.get("manager") in _LEFT_ALONE or entry.get("subresource") == "scale"
            if is_left_alone or (not client_side and _is_client_side_apply(entry)):
                return {}
            return fieldsets.subtract(fields_in(entry), spared)

        return self._taking(fields_to_take)

    def taking(self, fields: FieldSet, api_version: str) -> Ownership:
        """Take these fields, whoever owns them, or if no one does."""
        if not fields:
            return self
        rest = [
            {**entry, "fieldsV1": fieldsets.subtract(fields_in(entry), fields)}
            for entry in self.entries
            if not self.is_ours(entry)
        ]
        return self._with_our_fields(rest, fields, api_version)

    def _taking(self, fields_to_take: Callable[[Manifest], FieldSet]) -> Ownership:
        rest = []
        taken = []
        version = ""
        for entry in self.entries:
            if self.is_ours(entry):
                continue
            if share := fields_to_take(entry):
                taken.append(share)
                version = version or entry["apiVersion"]
            rest.append({**entry, "fieldsV1": fieldsets.subtract(fields_in(entry), share)})
        return self._with_our_fields(rest, fieldsets.union(taken), version) if taken else self

    def _with_our_fields(self, others: list[Manifest], gained: FieldSet, api_version: str) -> Ownership:
        blank = {"manager": self.manager, "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1"}
        ours = next((entry for entry in self.entries if self.is_ours(entry)), blank)
        ours = {**ours, "fieldsV1": fieldsets.union([fields_in(ours), gained])}
        return Ownership([ours, *filter(fields_in, others)], self.manager)


def fields_in(entry: Manifest) -> FieldSet:
    return entry.get("fieldsV1") or {}


def body_of(fields: FieldSet) -> FieldSet:
    """Return the fields outside metadata and status."""
    return {key: inner for key, inner in fields.items() if key not in _OUTSIDE_THE_BODY}


def is_named(manager: str, patterns: Collection[str]) -> bool:
    """Whether `adopt_managers` names a manager. No pattern stands for one that would put its fields back."""
    if manager in patterns:
        return True
    return manager not in _LEFT_ALONE and any(fnmatchcase(manager, pattern) for pattern in patterns)


def appliers_of_label(live: Manifest, label: str) -> list[str]:
    """Return the managers that set a label by server-side apply. A controller that copies labels is not one."""
    return appliers_of(live, ("metadata", "labels", label))


def appliers_of(live: Manifest, path: Sequence[str]) -> list[str]:
    return [
        entry.get("manager", "")
        for entry in entries_of(live)
        if entry.get("operation") == "Apply" and fieldsets.has(fields_in(entry), path)
    ]


def _is_client_side_apply(entry: Manifest) -> bool:
    """Whether the entry is from client-side apply.

    Its manager name varies, but it always owns the last-applied annotation.
    """
    keeps_a_copy = fieldsets.has(fields_in(entry), ("metadata", "annotations", LAST_APPLIED))
    return entry.get("manager") == _CLIENT_SIDE_APPLY or (entry.get("operation") == "Update" and keeps_a_copy)
