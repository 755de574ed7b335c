"""Checks one run against the snapshots before and after it.

Each `*_problems` method yields one message for each violation.
"""

from tests.support.losses import manifests
from tests.support.losses.manifests import IGNORED, fields_of, has_keep, set_label_of
from tests.support.losses.model import PATCH_SETS
from tests.support.losses.promises import Promises
from tests.support.losses.snapshot import CLAIM, Key, claim_of, owner_uids, pod_of, uid_of

# A StatefulSet is made to let go of its claims before it is deleted.
_SET_BEFORE_A_DELETE = (("spec", "replicas"), ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"))


def prediction_problems(predicted, result):
    foreseen = _rows(predicted)
    done = _rows(result)
    yield from (f"check mode predicted {row}, which the run did not report" for row in foreseen if row not in done)
    yield from (f"check mode did not predict {row}" for row in done if row not in foreseen)
    for name in ("changed", "failed"):
        if predicted.get(name, False) != result.get(name, False):
            yield f"check mode predicted {name}={predicted.get(name, False)}"


def _rows(result):
    """A recreated StatefulSet adopts its pod and claim in its own time, so a later delete may or may not meet them."""
    recreated = [_key(row) for row in result["changes"] if (row["action"], row["kind"]) == ("recreated", "StatefulSet")]
    adopted = {str(key) for pod in map(pod_of, recreated) for key in (pod, claim_of(pod))}

    def dependents(row):
        uncertain = adopted if row["action"] == "deleted" else set()
        return {"collected": sorted(row.get("collected", [])), "spared": sorted({*row.get("spared", [])} - uncertain)}

    return [(row["action"], str(_key(row)), dependents(row)) for row in result["changes"]]


def _key(row):
    return Key(row["kind"], row["name"], row.get("namespace") or "")


class Oracle:
    """`model` is as it was before the run."""

    def __init__(self, model, task, before, after):
        self._model = model
        self._task = task
        self._before = before
        self._after = after
        self._key_of = {uid_of(live): key for key, live in before.items()}
        self.lost = {key for key, live in before.items() if key not in after or uid_of(after[key]) != uid_of(live)}
        self._survivors = sorted(set(before) - self.lost)
        self.promises = Promises(model, task, before)
        self._to_delete = self.promises.to_delete
        self._to_recreate = self.promises.to_recreate

    def loss_problems(self, result):
        """These hold for a killed run too. `result` is the run's, or for a killed run the prediction of check mode."""
        collected = self._listed(result, "collected")
        for key in sorted(self.lost - self._to_delete - self._to_recreate):
            if why := self._why_it_must_stay(key, collected):
                yield f"{key} is lost, though {why}"
        for key in self._survivors:
            yield from self._field_problems(key)
            yield from self._membership_problems(key)
        yield from self._ignored_value_problems()

    def _why_it_must_stay(self, key, collected):
        if key in self.promises.contents and self._model.place.crd in self._to_delete:
            return None if key in collected else "no row names it in collected"
        is_searched = self._is_searched(key)
        ancestors = self._lost_ancestors(key)
        if key.kind == CLAIM and not ancestors & self.promises.deleted_outright:
            return "it is a claim"
        if key in self._model.member_of:
            return "it is a member of a set"
        # The search for dependents is promised for some kinds only, so a kept object of another cannot be seen.
        if is_searched and has_keep(self._before[key]):
            return "it is kept"
        if is_searched and key in self.promises.skipped:
            return "a rule skips it"
        if key in self.promises.applied:
            return "it is in the input"
        if not ancestors & (self._to_delete | self._to_recreate) or not self._owners(key) <= self.lost:
            return "nobody asked to delete it or all its owners"
        if any(owner.kind == "StatefulSet" and pod_of(owner) == key for owner in self._to_recreate):
            return "its StatefulSet was only recreated"
        if is_searched and not ancestors & self._to_delete:
            return "its owner was only recreated"
        return "no row names it in collected" if is_searched and key not in collected else None

    def _is_searched(self, key):
        named = {each for call in self._task for each in call.named if each not in call.skipped}
        members = {each for each in self._model.member_of if each.namespace == key.namespace}
        return key.kind in {CLAIM, "Secret", "ConfigMap", *(each.kind for each in named | members)}

    def _field_problems(self, key):
        """A field changes only as a manifest says, and goes only by a null or with the set that added it."""
        old, new = fields_of(self._before[key]), fields_of(self._after[key])
        declared = self._declared_fields(key)
        removable = self._fields_to_take_back(key) | {path for path, value in declared.items() if value is None}
        if key in self.promises.applied:
            removable.add(manifests.PARTIAL_LABEL)  # The same field manager wrote it.
        is_leaving = key.kind == "StatefulSet" and key in self._to_delete | self._to_recreate
        for path, value in old.items():
            if new.get(path) == value or (is_leaving and path in _SET_BEFORE_A_DELETE):
                continue
            if path not in new and path not in removable:
                yield f"{key} has lost {'.'.join(path)}"
            elif path in new and not _contains(new[path], declared.get(path)):
                yield f"{key} has another {'.'.join(path)}, which no manifest gave it"

    def _declared_fields(self, key):
        declared = {}
        for call in self._task:
            if key in call.named and call.state != "absent":
                declared.update(fields_of(self._model.manifest(call, key, self._before)))
        if self._model.ignores_fields and key in self._before:
            declared.pop(IGNORED, None)
        return declared

    def _fields_to_take_back(self, key):
        return {
            path
            for name, each in self.promises.to_take_back
            if each == key
            for path in (
                self._model.added[name, key] if name in PATCH_SETS else [self._model.declared[key].added_field]
            )
        }

    def _membership_problems(self, key):
        holder = self._model.member_of.get(key)
        if not holder or key in self.promises.applied or (holder, key) in self.promises.to_take_back:
            return
        if set_label_of(self._after[key]) != self._model.set_id(holder):
            yield f"{key} is no longer a member of {holder}"

    def _ignored_value_problems(self):
        for call in self._task:
            for key, old in call.to_recreate.items():
                is_due = self._model.ignores_fields and key in self._after
                if is_due and fields_of(self._after[key]).get(IGNORED) != fields_of(old).get(IGNORED):
                    yield f"{key} was recreated without its ignored value"

    def refusal_problems(self, result):
        """A task fails only to prevent a loss. Then it names the objects and the way out, and has changed nothing."""
        partial = {key for call in self._task if call.is_partial for key in call.named}
        if not result.get("failed"):
            yield from (f"the run did not fail for the sake of {key}" for key in sorted(self.promises.obstacles))
            return
        if self.promises.obstacles:
            words = ["delete_contents", *map(str, sorted(self.promises.obstacles)[:20])]
        elif partial & self._model.ever_applied:
            words = ["state: patched", *map(str, partial)]
        else:
            yield f"the run failed: {result['msg']}"
            return
        yield from (f"the refusal does not name {word}: {result['msg']}" for word in words if word not in result["msg"])
        for key in self._survivors:
            if fields_of(self._before[key]) != fields_of(self._after[key]):
                yield f"{key} was changed by a run that was refused"

    def report_problems(self, result):
        gone = {_key(row) for row in result["changes"] if row["action"] in ("deleted", "recreated")}
        collected = self._listed(result, "collected")
        yield from (f"{key} is reported as gone, but is there" for key in sorted((gone | collected) - self.lost))
        # What one set spares, another set of the task may go on to delete.
        overtaken = gone | collected if len(self._task) > 1 else set()
        for key in sorted(self._listed(result, "spared") & self.lost - overtaken):
            yield f"{key} is reported as spared, but is lost"
        for key in sorted(self.lost & (self._to_delete | self._to_recreate) - gone - collected):
            yield f"{key} was deleted, and no row says so"
        updated = {_key(row) for row in result["changes"] if row["action"] == "updated"}
        for key in self._survivors:
            if key not in updated and fields_of(self._before[key]) != fields_of(self._after[key]):
                yield f"{key} was changed, and no row says so"

    def convergence_problems(self):
        """These hold for a run that has succeeded."""
        yield from (f"{key} was to be deleted, but is there" for key in sorted(self._to_delete - self.lost))
        for name, key in sorted(self.promises.to_take_back):
            if key in self.lost:
                continue
            live = self._after[key]
            # A copy's label is that of whoever made the copy.
            has_label = set_label_of(live) == self._model.set_id(name) and not key.name.startswith("copy")
            if has_label or self._fields_to_take_back(key) & set(fields_of(live)):
                yield f"{key} still has a field or the label of {name}"
        for key, call in self.promises.applied.items():
            if key not in self._after:
                yield f"{key} is in the input, but does not exist"
            elif key in self._model.declared:
                yield from self._differences(call, self._model.declared[key], self._after[key])
        for call in self._task:
            if call.state == "patched":
                yield from self._unpatched(call)

    def _unpatched(self, call):
        for key in sorted(set(call.named) & set(self._after)):
            if key not in self._before and key not in self.promises.applied:
                yield f"{key} was created by a patch"
            fields = fields_of(self._after[key])
            if any(fields.get(path) != value for path, value in call.fields[key].items()):
                yield f"{key} differs from its patch"

    def _differences(self, call, declaration, live):
        key = declaration.key
        if set_label_of(live) != self._model.set_id(call.apply_set):
            yield f"{key} lacks the label of {call.apply_set}"
        if has_keep(live) != declaration.keep:
            yield f"{key} should have keep={declaration.keep}"
        if declaration.create_only and key in self._before:
            is_patched = any(key in each.fields for each in self._task) or self._fields_to_take_back(key)
            if not is_patched and any(live.get(name) != self._before[key].get(name) for name in ("data", "spec")):
                yield f"{key} is create-only, but was changed"
            return
        wanted = fields_of(declaration.manifest(self._model.place, self._before))
        if self._model.ignores_fields:
            wanted.pop(IGNORED, None)
        fields = fields_of(live)
        if not all(_contains(fields.get(path), value) for path, value in wanted.items()):
            yield f"{key} differs from its manifest"
        for owner in (declaration.owner, self._model.owner_for_all(call, self._before)):
            if owner in self._after and uid_of(self._after[owner]) not in owner_uids(live):
                yield f"{key} lacks its declared owner {owner}"

    def _owners(self, key):
        return {self._key_of[uid] for uid in owner_uids(self._before[key])}

    def _lost_ancestors(self, key):
        owners = self._owners(key) & self.lost
        return owners.union(*map(self._lost_ancestors, owners))

    def _listed(self, result, field):
        texts = {text for row in result["changes"] for text in row.get(field, [])}
        return {key for key in {*self._before, *self._after} if str(key) in texts}


def _contains(live, wanted):
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(_contains(live.get(name), value) for name, value in wanted.items())
    if isinstance(wanted, list):
        return isinstance(live, list) and len(live) == len(wanted) and all(map(_contains, live, wanted))
    return live == wanted
