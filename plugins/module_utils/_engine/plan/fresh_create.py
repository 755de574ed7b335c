"""Makes an update end as a fresh create of the manifest would.

The server fills in defaults only where a field is empty. A default that it chose for the old manifest therefore stays,
such as `imagePullPolicy: Always` after an image has moved from `latest` to a version. Nothing lists those fields, so
the server is asked: dry runs create the object as it was and as it will be, under another name. A field that nobody
owns is stale if the first gives its live value and the second does not. Allocated and random values match neither.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, Tuple

from ..._base import kinds
from ..._base.data import Manifest, labels_of, some_of, with_metadata
from ..._base.fields import fieldsets, merging
from ..._base.fields.compare import MISSING, pointer
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import body_of
from ..._cluster.client import version_guard
from ..._cluster.errors import ApiError
from ..plans import UNCHANGED, Plan
from . import rejections
from .addresses import addresses_of, without_addresses
from .dry_runs import DryRuns
from .updates import Update

Keys = Tuple[str, ...]  # a path in a field set
_NOT_COMPARED = ("apiVersion", "kind", "metadata", "status")
_LONGEST_STEM = 40  # of a trial's name; a CronJob's whole name may have 52 characters


class FreshCreate:
    def __init__(self, server: DryRuns, update: Update) -> None:
        self._server = server.quietly
        self._update = update

    def plan(self, plan_for: Callable[[Update], Plan]) -> Plan:
        """Plan the update so that it also removes the stale fields, which the server then fills in anew."""
        try:
            plan = plan_for(self._update)
        except ApiError as error:
            # A stale field may be the very thing that the server refuses.
            if rejections.is_invalid(error) and (mended := self._mended(self._update.estimate(), plan_for)):
                return self.with_warning(mended)
            raise
        if plan is UNCHANGED:
            return plan
        plan = self._mended(plan.after or {}, plan_for) or plan
        return self.with_warning(self._with_fresh_values(plan) or plan)

    def with_warning(self, plan: Plan) -> Plan:
        """Add a warning that names the stale fields which the plan leaves."""
        if plan is UNCHANGED or not (stale := self._stale_in(plan.after or {})):
            return plan
        warning = (
            f"The server keeps {some_of(sorted(map(fieldsets.path_of, stale)))} from the former manifest, so a new "
            "object would differ there. Set it in the manifest, or delete the object to have it created again."
        )
        return replace(plan, warnings=[*plan.warnings, warning])

    def _mended(self, after: Manifest, plan_for: Callable[[Update], Plan]) -> Plan | None:
        if not (stale := self._stale_in(after)):
            return None
        try:
            return plan_for(self._update.taking(fieldsets.union(map(fieldsets.from_keys, stale))))
        except ApiError as error:
            if error.is_stale:
                raise
            return None

    def _with_fresh_values(self, plan: Plan) -> Plan | None:
        """The server restores some fields that are removed, such as ipFamilyPolicy. A patch sets those outright."""
        update, after = self._update, plan.after or {}
        stale = self._stale_in(after)
        values = {keys: _value_at(self._created_after, keys, {}) for keys in stale}
        if not stale or any(value is MISSING for value in values.values()):
            return None
        paths = {tuple(key[2:] for key in keys): value for keys, value in values.items()}
        steps = [
            version_guard(update.live),
            *({"op": "add", "path": pointer(at), "value": value} for at, value in paths.items()),
        ]
        for path, value in paths.items():
            after = merging.overlay(after, reduce(lambda inner, step: {step: inner}, reversed(path), value), None)
        try:
            self._server.patch(update, steps)
            after = self._server.replace(update, after)
        except ApiError as error:
            if error.is_stale:
                raise
            return None
        # The takeover then removes the entry that the patch leaves in managedFields.
        return replace(
            plan, after=after, rewrite=steps, takeover=plan.takeover or update.owners_after_takeover.entries, msg=""
        )

    def _stale_in(self, after: Manifest) -> list[Keys]:
        update = self._update
        # A CRD's defaults do not depend on other fields. And an aggregated server may not honour a dry run.
        if not kinds.is_built_in(update.target.kind) or update.is_patch or not body_of(update.owners.ours):
            return []
        spared = [*kinds.server_filled_paths(after), *update.ignored]
        unowned = {
            keys: value
            for keys, value in _unowned(body_part(after), update.fields_owned_afterwards, ())
            if not any(_leads_to(path, keys) for path in spared)
        }
        if not unowned or self._trial_after == self._trial_before or self._created_after is None:
            return []
        known = update.owners.all_fields
        differing = [keys for keys, value in unowned.items() if _value_at(self._created_after, keys, known) != value]
        if not differing or self._created_before is None:
            return []
        return [keys for keys in differing if _value_at(self._created_before, keys, known) == unowned[keys]]

    @cached_property
    def _trial_before(self) -> Manifest:
        return body_part(fieldsets.extract(self._update.live, self._update.owners.all_fields))

    @cached_property
    def _trial_after(self) -> Manifest:
        update = self._update
        owned = fieldsets.extract(update.estimate(), update.fields_owned_afterwards)
        return body_part(merging.overlay(owned, update.body, update.owners.all_fields))

    @cached_property
    def _created_before(self) -> Manifest | None:
        return self._with_defaults(self._trial_before)

    @cached_property
    def _created_after(self) -> Manifest | None:
        return self._with_defaults(self._trial_after)

    def _with_defaults(self, body: Manifest) -> Manifest | None:
        """A full quota refuses a second object, but lets the live one be replaced, which fills in defaults too."""
        update = self._update
        if created := created_under_another_name(self._server, update, body):
            return created
        try:
            outside_the_body = {key: value for key, value in update.live.items() if key in _NOT_COMPARED}
            return self._server.replace(update, {**outside_the_body, **body})
        except ApiError:
            return None


def created_under_another_name(server: DryRuns, update: Update, body: Manifest) -> Manifest | None:
    """Return what a create with this body gives, or None if the server will not say.

    It will not under a full quota, or for a kind whose name is prescribed.
    """
    target = update.target
    name = f"{target.name[:_LONGEST_STEM].rstrip('.-')}-{hashlib.sha256(target.name.encode()).hexdigest()[:8]}"
    labels = labels_of(update.body)  # admission may select by them, or demand them
    trial = with_metadata({**target.resource.blank(target.namespace, name), **body_part(body)}, labels=labels)
    try:
        return server.quietly.create(update, without_addresses(trial, addresses_of(trial)))
    except ApiError:
        return None


def body_part(manifest: Manifest) -> Manifest:
    return {key: value for key, value in manifest.items() if key not in _NOT_COMPARED}


def _unowned(value: Any, owned: FieldSet, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    """Yield the outermost fields that nobody owns."""
    for key, item in fieldsets.members_by_key(value, owned).items():
        if key not in owned:
            yield (*keys, key), item
        elif not fieldsets.is_leaf(owned[key]):
            yield from _unowned(item, owned[key], (*keys, key))


def _value_at(value: Any, keys: Keys, known: FieldSet) -> Any:
    for key in keys:
        value = fieldsets.members_by_key(value, known).get(key, MISSING)
        known = known.get(key, {})
    return value


def _leads_to(path: kinds.Path, keys: Keys) -> bool:
    """Whether the field is at the path, above it or below it. Any position stands for any item of a list."""
    return all(step == "*" or not key.startswith("f:") or key == f"f:{step}" for step, key in zip(path, keys))
