"""What the manual promises that a task does, given the model and the cluster before it."""

from tests.support.losses.manifests import has_keep
from tests.support.losses.model import PATCH_SETS
from tests.support.losses.snapshot import CLAIM, CRD, uid_of


class Promises:
    def __init__(self, model, task, before):
        self._model = model
        self._before = before
        self.applied = {key: call for call in task if call.applies_declarations for key in call.named}
        self.skipped = {key for call in task for key in call.skipped}
        self.to_recreate = {
            key
            for call in task
            for key, old in call.to_recreate.items()
            if key in before and uid_of(before[key]) == uid_of(old)
        }
        self.to_delete = set()
        self.deleted_outright = set()  # by state=absent with no set, which alone takes an owner's claims too
        self.to_take_back = set()  # the name of a set, and an object
        self.contents = set()  # the objects that go with their CRD
        self.obstacles = set()  # the objects for whose sake the task must fail
        for call in task:
            self._add(call)
            if model.place.crd in self.to_delete:
                self._add_contents(call)
        if self.obstacles:
            self.to_delete, self.deleted_outright, self.to_take_back, self.contents = set(), set(), set(), set()

    def _add(self, call):
        named = set(call.named) & set(self._before) - call.skipped
        if not call.apply_set:
            if call.state == "absent":
                self.deleted_outright |= named
                self.to_delete |= named
            return
        name = call.apply_set
        held = self._model.patched_by(name) if name in PATCH_SETS else self._model.members(name)
        leaving = held & named if call.state == "absent" else set()
        if call.prune:
            leaving |= held - set(call.named) - (set() if name in PATCH_SETS else set(self.applied))
        for key in leaving:
            if self._is_kept(call, key):
                continue
            if name in PATCH_SETS or not self._model.is_whole(key):
                self.to_take_back.add((name, key))
            elif key in named or not self._is_spared_by_prune(call, key):
                self.to_delete.add(key)

    def _is_spared_by_prune(self, call, key):
        return key.kind in (CLAIM, CRD) or key in self._model.declared_owners(call, self._before)

    def _is_kept(self, call, key):
        declaration = self._model.declared.get(key)
        if key in self.applied and declaration and not declaration.is_part:
            return declaration.keep  # An earlier set of the task writes the annotation.
        says_so = key in call.named and key not in call.fields and declaration and declaration.keep
        return has_keep(self._before[key]) or key in call.kept_by_rule or bool(says_so)

    def _add_contents(self, call):
        self.contents = {key for key in self._before if key.kind == "Gadget"} - self.to_delete
        if not call.delete_contents:
            own = {key for key in self._model.members(call.apply_set) & self.contents if not self._is_kept(call, key)}
            self.obstacles = self.contents - (own - call.skipped)
