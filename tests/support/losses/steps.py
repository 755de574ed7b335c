"""The user, who edits manifests and patches at random and then runs a task."""

from tests.support.losses import manifests
from tests.support.losses.manifests import has_immutable_field, has_keep
from tests.support.losses.model import PATCH_SETS, SETS, Call, Declaration
from tests.support.losses.snapshot import CLAIM, KINDS_AWAY, Key

_KINDS = {
    "map": "ConfigMap",
    "frozen": "ConfigMap",
    "secret": "Secret",
    "widget": "Widget",
    "claim": CLAIM,
    "db": "StatefulSet",
}


class User:
    def __init__(self, model, random, log):
        self._model = model
        self._random = random
        self._log = log
        place = model.place
        # An episode has only some of the features, so that those meet often.
        share_away = random.choice((0, 0.5))
        for number, word in enumerate([*_KINDS, *random.choices([*_KINDS], k=6)]):
            key = Key(_KINDS[word], f"{word}{number}", place.home)
            self._declare(key, create_only=word in ("map", "secret", "widget") and random.random() < 0.3)
            if key.kind in KINDS_AWAY and random.random() < share_away:
                self._declare(key._replace(namespace=place.away))
        model.rank.update({key: random.random() for key in model.declared})
        if random.random() < 0.4:
            for key in (place.crd, *(Key("Gadget", "gadget", namespace) for namespace in place)):
                self._declare(key)
        model.ignores_fields = random.random() < 0.5

    def _declare(self, key, create_only=False):
        self._model.declared[key] = Declaration(key, keep=self._chance(0.15), create_only=create_only)
        self._model.inputs[self._random.choice([*SETS, SETS[0]])].add(key)

    def next_task(self, snapshot, parts):
        """Edit the manifests, and return the task.

        `parts` are the other users' objects to which a set may add a field.
        """
        name = self._random.choices(SETS, weights=(2, 1))[0]
        weights = {"apply": 1, "prune": 3, "recreate": 3, "several": 2, "remove": 3, "delete": 1}
        weights |= {"patch": 4, "unpatch": 1, "partial": 1}
        sort = self._random.choices([*weights], [*weights.values()])[0] if self._model.members(name) else "apply"
        match sort:
            case "several":
                return self._several(snapshot, parts)
            case "remove":
                return [self._remove(name, snapshot)]
            case "delete":
                return [self._delete(snapshot)]
            case "patch":
                return [self._patch(self._random.choice([None, *PATCH_SETS, *PATCH_SETS]), snapshot)]
            case "unpatch":
                return [self._unpatch(self._random.choice(PATCH_SETS), snapshot)]
            case "partial":
                return [self._partial(snapshot)]
        self._edit(name, snapshot, parts, most_leaving=3 if sort == "prune" else self._random.choice((0, 0, 1)))
        call = self._apply(name, snapshot, prune=sort == "prune" or self._chance(0.3))
        if sort == "recreate":
            self._change_immutable_fields(call, snapshot)
        return [call]

    def _edit(self, name, snapshot, parts, most_leaving):
        edits = (self._add, self._add, self._change, self._keep, self._take_over, self._own, self._own, self._own_all)
        for edit in self._random.choices(edits, k=self._random.randint(1, 5)):
            edit(name, snapshot)
        while len(self._model.inputs[name]) < 3 and self._add(name, snapshot):
            pass
        if self._chance(0.4):
            former = [key for key in parts if key in self._model.ever_applied]
            self._add_part(name, self._random.choice(former if former and self._chance(0.6) else parts))
        for key in self._some(self._model.inputs[name], most_leaving):
            self._model.inputs[name].remove(key)
            self._log(f"{key} leaves {name}")

    def _apply(self, name, snapshot, prune):
        keys = self._model.inputs[name]
        has_gadgets = self._model.place.crd in {*snapshot, *keys}
        return Call(name, self._shuffled(key for key in keys if has_gadgets or key.kind != "Gadget"), prune=prune)

    def _several(self, snapshot, parts):
        names = self._shuffled(SETS)
        for name in names:
            self._edit(name, snapshot, parts, most_leaving=1)
        self._take_over(self._random.choice(names), snapshot)
        task = [self._apply(name, snapshot, prune=self._chance(0.8)) for name in names]
        if self._chance(0.3):
            task.append(self._patch(self._random.choice(PATCH_SETS), snapshot))
        return task

    def _remove(self, name, snapshot):
        is_whole_set = self._chance(0.3)
        own = self._model.inputs[name] | self._model.members(name)
        named = set(self._some(own, len(own) if is_whole_set else 3))
        named.update(self._crd_now_and_then(own))
        if self._chance(0.4):
            named.update(self._some(self._nameable(snapshot) - own, 2))
        self._model.inputs[name] -= named
        return self._absent(name, named, prune=is_whole_set)

    def _delete(self, snapshot):
        named = self._some({key for key in self._nameable(snapshot) if key.kind != "Namespace"}, 3)
        return self._absent(None, {*named, *self._crd_now_and_then(snapshot)}, prune=False)

    def _crd_now_and_then(self, keys):
        return {self._model.place.crd} & set(keys) if self._chance(0.6) else set()

    def _absent(self, name, named, prune):
        call = Call(name, self._shuffled(named), "absent", prune, delete_contents=self._chance(0.3))
        if name and self._chance(0.3):
            call.kept_by_rule = set(self._some(named, 2))
        if self._chance(0.3):
            call.skipped = set(self._some(named, 2))
        return call

    def _patch(self, name, snapshot):
        patches = self._model.patches[name] if name else {}
        for key in self._some(patches, 2):
            del patches[key]
            self._log(f"the patch of {key} leaves {name}")
        # Few objects are patched, so that patches meet each other and the parts.
        favourites = {key for key in self._model.ever_applied if not self._model.is_whole(key)}
        favourites.update(key for holder, key in self._model.added)
        for key in [*self._some(self._nameable(snapshot), 2), *self._some(favourites & set(snapshot), 1)]:
            patches[key] = self._patch_fields(name, key)
            self._log(f"{name} patches {key} with {patches[key]}")
        named = [key for key in patches if key.kind != "Gadget" or key in snapshot]
        return Call(name, self._shuffled(named), "patched", bool(name) and self._chance(0.7), fields=dict(patches))

    def _patch_fields(self, name, key):
        number = self._random.randint(1, 3)
        has_data = key.kind in manifests.WITH_DATA and key.name.startswith(("theirs", "map"))
        choices = {("metadata", "labels", f"by-{name}"): str(number), manifests.SPARE_LABEL: None}
        if has_data:
            choices |= {("data", f"by-{name}"): manifests.encoded(number), manifests.SPARE_KEY: None}
        if key.name.startswith("theirs"):
            choices |= {manifests.OTHER_KEY: manifests.encoded(number)} if has_data else {manifests.VALUE: str(number)}
        return {path: choices[path] for path in self._some(choices, 3)}

    def _unpatch(self, name, snapshot):
        patches = self._model.patches[name]
        fields = {key: patches.pop(key) for key in self._some(patches, 3)}
        call = self._absent(name, fields, prune=self._chance(0.4))
        call.fields = fields
        return call

    def _partial(self, snapshot):
        """Someone means a patch, and forgets to say so."""
        [key] = self._some({key for key in self._nameable(snapshot) if key.kind in KINDS_AWAY}, 1) or [None]
        if not key:
            return self._patch(None, snapshot)
        may_name_its_set = key.kind in manifests.WITH_DATA and self._model.is_whole(key)
        name = self._model.member_of.get(key) if may_name_its_set and self._chance(0.5) else None
        return Call(name, [key], fields={key: {manifests.PARTIAL_LABEL: "yes"}})

    def _nameable(self, snapshot):
        """Return all objects but those that the StatefulSet controller makes."""
        return {key for key in snapshot if key.kind != "Pod" and not key.name.startswith("data-")}

    def _add(self, name, snapshot):
        unused = set(self._model.declared).difference(*self._model.inputs.values())
        for key in (added := self._some(unused, 2)):
            self._model.inputs[name].add(key)
            self._log(f"{key} joins {name}")
        return added

    def _add_part(self, name, key):
        overwrites = key.kind in manifests.WITH_DATA and self._chance(0.4)
        part = self._model.declared.setdefault(key, Declaration(key, is_part=True, overwrites=overwrites))
        self._model.remove_from_inputs(key)
        self._model.inputs[name].add(key)
        self._log(f"{name} adds a field to {key}{', and overwrites one' if part.overwrites else ''}")

    def _take_over(self, name, snapshot):
        for key in self._some(set().union(*self._model.inputs.values()) - self._model.inputs[name], 2):
            self._model.remove_from_inputs(key)
            self._model.inputs[name].add(key)
            self._log(f"{key} moves to {name}")

    def _change(self, name, snapshot):
        for key in self._some(self._model.inputs[name], 2):
            self._model.declared[key].value += 1
            self._log(f"{key} gets another value")

    def _keep(self, name, snapshot):
        for declaration in self._some_whole(name, 1):
            # Nothing promises that an annotation leaves a create-only object.
            declaration.keep = declaration.create_only or not declaration.keep
            self._log(f"{declaration.key} gets keep={declaration.keep}")

    def _own(self, name, snapshot):
        for declaration in self._some_whole(name, 3):
            declaration.owner = self._random.choice([None, *self._model.possible_owners([declaration.key], snapshot)])
            self._log(f"{declaration.key} declares the owner {declaration.owner}")

    def _own_all(self, name, snapshot):
        self._model.owner_reference.pop(name, None)
        for owner in self._some(self._model.possible_owners(self._model.inputs[name], snapshot), 1):
            self._model.owner_reference[name] = owner

    def _change_immutable_fields(self, call, snapshot):
        def can_be_recreated(key):
            declaration = self._model.declared[key]
            if key not in snapshot or declaration.is_part or declaration.create_only:
                return False
            # Nothing promises which wins when recreate meets keep.
            return has_immutable_field(key) and not declaration.keep and not has_keep(snapshot[key])

        for key in self._some(filter(can_be_recreated, call.named), 2):
            self._model.declared[key].serial += 1
            call.to_recreate[key] = snapshot[key]
            self._log(f"{key} changes an immutable field")

    def _some_whole(self, name, most):
        keys = [key for key in self._model.inputs[name] if not self._model.declared[key].is_part]
        return [self._model.declared[key] for key in self._some(keys, most)]

    def _chance(self, share):
        return self._random.random() < share

    def _some(self, keys, most):
        """Return at least one of the keys, if there is any and `most` allows."""
        return self._shuffled(keys)[: self._random.randint(min(1, most), most)]

    def _shuffled(self, keys):
        # Sorted first, because the order of a set differs from one process to the next.
        ordered = sorted(keys)
        return self._random.sample(ordered, len(ordered))
