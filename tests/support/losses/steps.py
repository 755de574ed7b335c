"""The user, who edits the manifests of one set at random and then runs a task."""

from tests.support.losses.manifests import has_immutable_field, has_keep
from tests.support.losses.model import SETS, Declaration, Task
from tests.support.losses.snapshot import CLAIM, Key, uid_of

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
        for number, word in enumerate([*_KINDS, *random.choices([*_KINDS], k=8)]):
            key = Key(_KINDS[word], f"{word}{number}")
            create_only = word in ("map", "secret", "widget") and random.random() < 0.3
            model.declared[key] = Declaration(key, keep=random.random() < 0.15, create_only=create_only)
            model.rank[key] = random.random()
            model.inputs[random.choice([*SETS, SETS[0]])].add(key)

    def next_task(self, snapshot, parts):
        """Edit the manifests, and return the task.

        `parts` are the other users' objects to which a set may add a key.
        """
        name = self._random.choices(SETS, weights=(2, 1))[0]
        sort = self._random.choices(("apply", "prune", "recreate", "absent"), weights=(3, 4, 3, 2))[0]
        if not self._model.members(name):
            sort = "apply"
        if sort == "absent":
            return self._absent(name)
        edits = (self._add, self._add, self._change, self._keep, self._take_over, self._own, self._own, self._own_all)
        for edit in self._random.choices(edits, k=self._random.randint(1, 5)):
            edit(name, snapshot)
        while len(self._model.inputs[name]) < 3 and self._add(name, snapshot):
            pass
        if parts and self._random.random() < 0.3:
            self._add_part(name, self._random.choice(parts))
        for key in self._some(self._model.inputs[name], 3 if sort == "prune" else self._random.choice((0, 0, 1))):
            self._model.inputs[name].remove(key)
            self._log(f"{key} leaves {name}")
        task = Task(
            name, self._shuffled(self._model.inputs[name]), prune=sort == "prune" or self._random.random() < 0.3
        )
        if sort == "recreate":
            self._change_immutable_fields(task, snapshot)
        return task

    def _absent(self, name):
        is_whole_set = self._random.random() < 0.2
        own = self._model.inputs[name] | self._model.members(name)
        named = set(self._some(own, len(own) if is_whole_set else 3))
        if self._random.random() < 0.4:
            named.update(self._some(set(self._model.member_of) - own, 1))
        self._model.inputs[name] -= named
        return Task(name, self._shuffled(named), absent=True, prune=is_whole_set)

    def _add(self, name, snapshot):
        unused = set(self._model.declared).difference(*self._model.inputs.values())
        for key in (added := self._some(unused, 2)):
            self._model.inputs[name].add(key)
            self._log(f"{key} joins {name}")
        return added

    def _add_part(self, name, key):
        self._model.declared.setdefault(key, Declaration(key, is_part=True))
        self._model.remove_from_inputs(key)
        self._model.inputs[name].add(key)
        self._log(f"{name} adds a key to {key}")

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

    def _change_immutable_fields(self, task, snapshot):
        def can_be_recreated(key):
            declaration = self._model.declared[key]
            if key not in snapshot or declaration.is_part or declaration.create_only:
                return False
            # Nothing promises which wins when recreate meets keep.
            return has_immutable_field(key) and not declaration.keep and not has_keep(snapshot[key])

        for key in self._some(filter(can_be_recreated, task.named), 2):
            self._model.declared[key].serial += 1
            task.to_recreate.add(uid_of(snapshot[key]))
            self._log(f"{key} changes an immutable field")

    def _some_whole(self, name, most):
        keys = [key for key in self._model.inputs[name] if not self._model.declared[key].is_part]
        return [self._model.declared[key] for key in self._some(keys, most)]

    def _some(self, keys, most):
        """Return at least one of the keys, if there is any and `most` allows."""
        return self._shuffled(keys)[: self._random.randint(min(1, most), most)]

    def _shuffled(self, keys):
        # Sorted first, because the order of a set differs from one process to the next.
        ordered = sorted(keys)
        return self._random.sample(ordered, len(ordered))
