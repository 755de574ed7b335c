"""Keeps the input's owner references valid, because the garbage collector deletes an object whose owner is missing.

An owner that is itself in the input is written first, and its dependents get the uid that it then has. Any other owner
must exist with the uid that the manifest gives.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._base.data import Manifest, dig, group_of, owner_references_of, uid_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.errors import ApiError
from ..._engine import Identity, Position, Target, WriteHook, owner_identity

# In check mode, this is the uid of an owner that has not been created yet.
PLACEHOLDER_UID = "00000000-0000-0000-0000-000000000000"


class InputOwners(WriteHook):
    def __init__(self, cluster: Cluster, targets: Sequence[Target], task_owner: Manifest | None) -> None:
        """`task_owner` is the task's `owner_reference`, which has been looked up already."""
        self._cluster = cluster
        self._exists: dict[tuple[str, str | None], bool] = {}
        self._task_owner = task_owner and owner_identity(task_owner, None)
        dependents = [target for target in targets if owner_references_of(target.manifest)]
        self._input = {target.identity: target for target in targets} if dependents else {}
        self._uids: dict[Identity, str | None] = {
            owner.identity: None for target in dependents for owner in self._owners_of(target)
        }

    def position(self, target: Target) -> Position | None:
        """An object comes after its owners."""
        return self._after_owners(target, ()) if self._input else None

    def _after_owners(self, target: Target, seen: tuple[Identity, ...]) -> Position:
        owners = [each for each in self._owners_of(target) if each.identity not in (*seen, target.identity)]
        positions = [self._after_owners(owner, (*seen, target.identity)) for owner in owners]
        return max([target.stage, *(each._replace(turn=each.turn + 1) for each in positions)])

    def must_wait_for_others(self, target: Target) -> bool:
        """Its owner may yet be made again, and get another uid."""
        return bool(self._input and self._owners_of(target))

    def note(self, target: Target, live: Manifest | None) -> None:
        """Remember the uid of an object that was just read or written."""
        if self._uids and target.identity in self._uids:
            self._uids[target.identity] = (uid_of(live) or PLACEHOLDER_UID) if live else None

    def bound(self, target: Target, live: Manifest | None) -> Target:
        """Return the target with its owners' current uids. Raise if a new owner reference would be dangling."""
        references = owner_references_of(target.manifest)
        if not references:
            return target
        present = {reference["uid"] for reference in owner_references_of(live or {})}
        bound = [self._with_current_uid(reference, target, present) for reference in references]
        return replace(target, manifest=with_metadata(target.manifest, ownerReferences=bound))

    def _with_current_uid(self, reference: Manifest, target: Target, present: Collection[str]) -> Manifest:
        owner = self._owner_in_input(reference, target)
        if owner and (uid := self._uids[owner.identity]):
            return {**reference, "uid": uid}
        is_complete = all(isinstance(reference.get(key), str) for key in ("apiVersion", "kind", "name", "uid"))
        is_task_owner = not owner and owner_identity(reference, None) == self._task_owner
        if is_complete and (is_task_owner or reference["uid"] in present or self._owner_exists(reference, target)):
            return reference
        if not is_complete and not owner:
            return reference  # The server's validation will name the missing field.
        raise SteadyStateError(
            f"Its owner, {reference.get('kind')} {reference.get('name')}, does not exist with the uid that it gives, "
            "so the garbage collector would delete it at once. It was not written. Remove the entry from "
            "metadata.ownerReferences, or put the owner into the same task.",
            Reason.OWNER_NOT_FOUND,
        )

    def _owner_exists(self, reference: Manifest, target: Target) -> bool:
        key = (reference["uid"], target.namespace)
        if key not in self._exists:
            discovery = self._cluster.discovery
            kind = reference["kind"]
            resource = discovery.find(reference["apiVersion"], kind) or discovery.preferred(group_of(reference), kind)
            try:
                owner = resource and self._cluster.get(resource, target.namespace, reference["name"])
                self._exists[key] = dig(owner, "metadata", "uid") == reference["uid"]
            except ApiError as error:
                if error.code != 403:
                    raise
                # The user may not read the owner. That permission is optional, so the reference is trusted.
                self._exists[key] = True
        return self._exists[key]

    def _owners_of(self, target: Target) -> list[Target]:
        owners = (self._owner_in_input(reference, target) for reference in owner_references_of(target.manifest))
        return list(filter(None, owners))

    def _owner_in_input(self, reference: Manifest, target: Target) -> Target | None:
        found = (self._input.get(owner_identity(reference, namespace)) for namespace in (target.namespace, None))
        return next(filter(None, found), None)
