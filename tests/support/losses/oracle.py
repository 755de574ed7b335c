"""Judges one run by the snapshots before and after it. Each `*_problems` yields a sentence for each broken promise."""

from tests.support.losses.manifests import ADDED_KEY, MAIN_KEY, PART_OF, has_keep
from tests.support.losses.snapshot import CLAIM, Key, owner_uids, pod_of, uid_of


def prediction_problems(predicted, result):
    foreseen, done = _rows(predicted), _rows(result)
    yield from (f"check mode predicted {row}, which the run did not report" for row in foreseen if row not in done)
    yield from (f"check mode did not predict {row}" for row in done if row not in foreseen)
    if predicted["changed"] != result["changed"]:
        yield f"check mode predicted changed={predicted['changed']}"


def _rows(result):
    return [
        (
            row["action"],
            row["kind"],
            row["name"],
            {name: sorted(row[name]) for name in ("collected", "spared") if row.get(name)},
        )
        for row in result["changes"]
    ]


class Verdict:
    """`model` is as it was before the run."""

    def __init__(self, model, task, before, after):
        self._model, self._task, self._before, self._after = model, task, before, after
        self._key_of = {uid_of(live): key for key, live in before.items()}
        self.lost = {key for key, live in before.items() if key not in after or uid_of(after[key]) != uid_of(live)}
        members, named = model.members(task.apply_set), set(task.named)
        self._searched_kinds = {CLAIM, "Secret", "ConfigMap", *(key.kind for key in members | named)}
        leaving = members - named if task.prune else set()
        self._to_take_back = {key for key in leaving if model.declared[key].is_part}
        self._to_delete = {key for key in leaving - self._to_take_back if key.kind != CLAIM and not self._is_kept(key)}
        self._named_absent = set()
        if task.absent:
            self._named_absent = {key for key in named & set(before) if key in members or key not in model.member_of}
            self._to_delete |= self._named_absent
        else:
            # A member that the input still names as an owner is not pruned.
            self._to_delete -= {
                model.owner_for_all(task, before),
                *(model.declared[key].owner for key in named & set(model.declared)),
            }
        self._to_recreate = {key for uid, key in self._key_of.items() if uid in task.to_recreate}

    def loss_problems(self, result):
        """`result` is the run's, or for a killed run the prediction of check mode."""
        collected = self._listed(result, "collected")
        for key in sorted(self.lost - self._to_delete - self._to_recreate):
            if why := self._why_it_must_stay(key, collected):
                yield f"{key} is lost, though {why}"
        for key in sorted(set(self._before) - self.lost):
            if MAIN_KEY in self._before[key].get("data", {}) and MAIN_KEY not in self._after[key].get("data", {}):
                yield f"{key} has lost its data"

    def _why_it_must_stay(self, key, collected):
        is_searched, ancestors = key.kind in self._searched_kinds, self._lost_ancestors(key)
        # Whoever names an owner under state=absent asks for its claims too, and the row must say so.
        if key.kind == CLAIM and not ancestors & self._named_absent:
            return "it is a claim"
        if key in self._model.member_of and is_searched:
            return "it is a member of a set"
        # The search for dependents is promised for some kinds only, so a kept object of another cannot be seen.
        if is_searched and self._is_kept(key):
            return "it is kept"
        if key in self._task.named and not self._task.absent:
            return "it is in the input"
        if not ancestors & (self._to_delete | self._to_recreate) or not self._owners(key) <= self.lost:
            return "nobody asked to delete it or all its owners"
        if any(owner.kind == "StatefulSet" and pod_of(owner) == key for owner in self._to_recreate):
            return "its StatefulSet was only recreated"
        if is_searched and not ancestors & self._to_delete:
            return "its owner was only recreated"
        return "no row names it in collected" if is_searched and key not in collected else None

    def report_problems(self, result):
        gone = {Key(row["kind"], row["name"]) for row in result["changes"] if row["action"] in ("deleted", "recreated")}
        collected = self._listed(result, "collected")
        yield from (f"{key} is reported as gone, but is there" for key in sorted((gone | collected) - self.lost))
        yield from (
            f"{key} is reported as spared, but is lost" for key in sorted(self._listed(result, "spared") & self.lost)
        )
        for key in sorted(self.lost & (self._to_delete | self._to_recreate) - gone - collected):
            yield f"{key} was deleted, and no row says so"
        updated = {Key(row["kind"], row["name"]) for row in result["changes"] if row["action"] == "updated"}
        for key in sorted(self._to_take_back - self.lost - updated):
            if ADDED_KEY in self._before[key]["data"]:
                yield f"{key} has no row `updated`, though our key was to be taken back"

    def convergence_problems(self):
        yield from (f"{key} was to be deleted, but is there" for key in sorted(self._to_delete - self.lost))
        for key in sorted(self._to_take_back - self.lost):
            live = self._after[key]
            if ADDED_KEY in live.get("data", {}) or PART_OF in live["metadata"].get("labels", {}):
                yield f"{key} still has our key or the set's label"
        for key in [] if self._task.absent else self._task.named:
            if key not in self._after:
                yield f"{key} is in the input, but does not exist"
            else:
                yield from self._differences(self._model.declared[key], self._after[key])

    def _differences(self, declaration, live):
        key = declaration.key
        if live["metadata"].get("labels", {}).get(PART_OF) != self._model.set_id(self._task.apply_set):
            yield f"{key} lacks the label of {self._task.apply_set}"
        if has_keep(live) != declaration.keep:
            yield f"{key} should have keep={declaration.keep}"
        if declaration.create_only and key in self._before:
            if live.get("data") != self._before[key].get("data") or live.get("spec") != self._before[key].get("spec"):
                yield f"{key} is create-only, but was changed"
            return
        manifest = declaration.manifest(self._before)
        manifest["metadata"].pop("ownerReferences", None)
        if not _contains(live, manifest):
            yield f"{key} differs from its manifest"
        for owner in (declaration.owner, self._model.owner_for_all(self._task, self._before)):
            if owner in self._after and uid_of(self._after[owner]) not in owner_uids(live):
                yield f"{key} lacks its declared owner {owner}"

    def _is_kept(self, key):
        return has_keep(self._before[key])

    def _owners(self, key):
        return {self._key_of[uid] for uid in owner_uids(self._before[key])}

    def _lost_ancestors(self, key):
        owners = self._owners(key) & self.lost
        return owners.union(*map(self._lost_ancestors, owners))

    def _listed(self, result, field):
        """Return the objects in a field of the rows, whose texts are like "ConfigMap namespace/name"."""
        texts = [text for row in result["changes"] for text in row.get(field, [])]
        return {Key(*text.replace(f" {self._model.namespace}/", " ").split(" ", 1)) for text in texts}


def _contains(live, wanted):
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(_contains(live.get(name), value) for name, value in wanted.items())
    if isinstance(wanted, list):
        return isinstance(live, list) and len(live) == len(wanted) and all(map(_contains, live, wanted))
    return live == wanted
