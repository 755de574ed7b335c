"""The result `plan`: a digest of what a task changes, which is the same in a preview and in the run after it.

Each write gives one part, so that the calls and the sets of a task can be joined. A part stands for the manifest, and
for the values that it replaces. It holds nothing that the server chooses, such as a new Service's address.
"""

from __future__ import annotations

import hashlib
import json
import re
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, dig, owner_references_of, uid_of, with_metadata
from ..._base.errors import InputError, SteadyStateError
from ..._base.fields.compare import MISSING, named_differences
from ..._base.masking import is_secret
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import NAMESPACES
from ..._cluster.errors import ApiError
from ..._engine import Identity, Outcome, Target

_PREFIX = "p-"  # or YAML might take a digest for a number
_LENGTH = 20  # hexadecimal digits
_HOOK = "helm.sh/hook"
# Controllers replace these all the time, and would do so without this task.
_SHORT_LIVED = ("Pod ", "ReplicaSet ", "ControllerRevision ", "EndpointSlice ", "Endpoints ", "Event ", "Job ", "and ")


class Chance(NamedTuple):
    """What two renderings of a chart disagree on. Its identities have the namespace as the template wrote it."""

    fields: Mapping[Identity, Sequence[kinds.Path]]
    names: Collection[Identity]


class PlanParts:
    """It is told of each write, from any thread."""

    def __init__(self, cluster: Cluster, namespace: str | None) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._parts: list[str] = []
        self._salted: list[str] = []  # They depend on a Secret's value that nothing else of theirs protects.
        self._of_releases: dict[str, str] = {}
        self._chance: dict[str, Chance] = {}

    def add_revision(self, release: str, its_input: Any, chance: Chance) -> None:
        """A new revision counts by its chart and values, which also stand for its hooks and its random values."""
        self._of_releases[release] = _hash(its_input)
        self._chance[release] = chance

    def add(self, outcome: Outcome) -> None:
        target, before, after = outcome.target, outcome.before, outcome.after
        if target.release and _HOOK in annotations_of(target.manifest):
            return
        chance = self._chance_in(target)
        if chance is None:
            return
        part: list[Any] = [outcome.action.value, target.identity, before and uid_of(before)]
        if after:
            part.append(_without_owner_uids(_blanked(target.patch or target.manifest, chance)))
        if before and after:
            found = named_differences(_blanked(before, chance), _blanked(after, chance))
            if chance and not found:
                return  # By chance it might not have changed.
            part.append({json.dumps(each.path): each.old for each in found if each.old is not MISSING})
        part.append([each for each in outcome.details.get("collected", ()) if not each.startswith(_SHORT_LIVED)])
        # An existing Secret's uid is known only to those who may read that Secret.
        (self._salted if not before and is_secret(target.manifest) else self._parts).append(_hash(part))

    def all(self) -> list[str]:
        return [*self._parts, *(_hash([self._salt, each]) for each in (*self._salted, *self._of_releases.values()))]

    def _chance_in(self, target: Target) -> list[kinds.Path] | None:
        """Return the fields that its chart fills at random, or None if even its name is random."""
        if target.release not in self._chance:
            return []
        chance = self._chance[target.release]
        group, kind, namespace, name = target.identity
        spellings = {(group, kind, each, name) for each in ("", namespace or self._namespace or "")}
        if any(each in chance.names for each in spellings):
            return None
        return [path for each in spellings for path in chance.fields.get(each, ())]

    @cached_property
    def _salt(self) -> str:
        """It must be the same in every run, and unknown to whoever sees only the digest."""
        for name in dict.fromkeys(filter(None, ("default", self._namespace))):
            with suppress(ApiError):
                if namespace := self._cluster.get(NAMESPACES, None, name):
                    return uid_of(namespace)
        with suppress(ApiError):
            if uid := dig(self._cluster.own_user(), "uid"):
                return str(uid)
        return secrets.token_hex(16)  # No later run will match this plan.


def digest_of(parts: Iterable[str]) -> str:
    return _PREFIX + _hash(sorted(set(parts)))[:_LENGTH]


def checked_plan(given: str | None) -> str:
    """An empty one must not pass for none, since it is what a failed preview leaves."""
    text = (given or "").strip().lower()
    if not re.fullmatch(f"{_PREFIX}[0-9a-f]{{{_LENGTH}}}", text):
        raise InputError("expect_plan must be the result `plan` of a preview. To apply without one, leave it out.")
    return text


def raise_unless_expected(parts: Collection[str], expected: str) -> None:
    """A task with nothing to do passes, so that an approved job can be run twice."""
    if parts and digest_of(parts) != expected:
        raise SteadyStateError(
            f"The task's plan is now {digest_of(parts)}, and not the expected one, so nothing was written. "
            "Its input or the cluster has changed since the preview. Preview it again with --check --diff.",
            Reason.PLAN_CHANGED,
        )


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _without_owner_uids(manifest: Manifest) -> Manifest:
    """An owner that the same task creates has no uid in a preview."""
    if not (references := owner_references_of(manifest)):
        return manifest
    return with_metadata(manifest, ownerReferences=[{**each, "uid": ""} for each in references])


def _blanked(value: Any, paths: Sequence[kinds.Path]) -> Any:
    if () in paths:
        return None
    if not paths or not isinstance(value, (dict, list)):
        return value
    items = value.items() if isinstance(value, dict) else enumerate(value)
    blanked = {key: _blanked(item, [path[1:] for path in paths if path[0] == str(key)]) for key, item in items}
    return blanked if isinstance(value, dict) else list(blanked.values())
