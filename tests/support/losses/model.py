"""What the user has declared, and which set has applied what."""

import base64
import hashlib
from dataclasses import dataclass, field

from tests.support.losses import manifests
from tests.support.losses.snapshot import Key, Place, reference_to

SETS = ("shop", "bank")
PATCH_SETS = ("tweaks", "extras")


@dataclass
class Declaration:
    """One manifest of the user's. It outlives its object, so that the object can come back."""

    key: Key
    value: int = 0
    serial: int = 0
    keep: bool = False
    create_only: bool = False
    is_part: bool = False  # It only adds a field to another user's object.
    overwrites: bool = False  # As a part, it also changes a key that was there.
    owner: Key | None = None

    @property
    def added_field(self):
        return manifests.ADDED_KEY if self.key.kind in manifests.WITH_DATA else manifests.ADDED_LABEL

    def manifest(self, place, snapshot):
        if self.is_part:
            text = manifests.encoded(self.value) if self.key.kind in manifests.WITH_DATA else str(self.value)
            paths = [self.added_field, manifests.MAIN_KEY] if self.overwrites else [self.added_field]
            return manifests.with_fields(place.reference(self.key), dict.fromkeys(paths, text))
        manifest = manifests.whole(place, self.key, self.value, self.serial)
        flags = {manifests.KEEP: self.keep, manifests.CREATE_ONLY: self.create_only}
        manifest["metadata"]["annotations"].update({name: "true" for name, is_set in flags.items() if is_set})
        if self.owner:
            manifest["metadata"]["ownerReferences"] = [reference_to(snapshot[self.owner])]
        return manifest


@dataclass
class Call:
    """What a task says of one set, or of objects with no set."""

    apply_set: str | None
    named: list[Key]
    state: str = "present"
    prune: bool = False
    # A patch or a partial manifest has only these fields. None is a null.
    fields: dict[Key, dict] = field(default_factory=dict)
    kept_by_rule: set[Key] = field(default_factory=set)
    skipped: set[Key] = field(default_factory=set)
    delete_contents: bool = False
    to_recreate: dict[Key, dict] = field(default_factory=dict)  # each object as it was before the first try

    @property
    def is_partial(self):
        return self.state == "present" and bool(self.fields)

    @property
    def applies_declarations(self):
        return self.state == "present" and not self.fields


@dataclass
class Model:
    """A task is a list of calls. After a kill it is run again."""

    place: Place
    ignores_fields: bool = False
    declared: dict[Key, Declaration] = field(default_factory=dict)
    inputs: dict[str, set[Key]] = field(default_factory=lambda: {name: set() for name in SETS})
    patches: dict[str, dict[Key, dict]] = field(default_factory=lambda: {name: {} for name in PATCH_SETS})
    owner_reference: dict[str, Key] = field(default_factory=dict)
    # The set that last applied an object. It is not read from the label, which the product may have got wrong.
    member_of: dict[Key, str] = field(default_factory=dict)
    # For a set of patches and an object that it has patched, the fields that were not there before.
    added: dict[tuple[str, Key], set] = field(default_factory=dict)
    ever_applied: set[Key] = field(default_factory=set)
    # An owner always ranks below its dependent, so that owners form no cycle. The collector does not know a new kind
    # for half a minute, so a Gadget has no rank, and is neither.
    rank: dict[Key, float] = field(default_factory=dict)

    def set_id(self, name):
        """The value of the members' label, by the ApplySet convention."""
        digest = hashlib.sha256(f"steadystate-set-{name}.{self.place.home}.ConfigMap.".encode()).digest()
        return f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"

    def members(self, name):
        return {key for key, holder in self.member_of.items() if holder == name}

    def patched_by(self, name):
        return {key for holder, key in self.added if holder == name}

    def is_whole(self, key):
        return key in self.declared and not self.declared[key].is_part

    def possible_owners(self, dependents, snapshot):
        if not all(key in self.rank for key in dependents):
            return []
        lowest = min((self.rank[key] for key in dependents), default=1)
        namespaces = {key.namespace for key in dependents}
        return sorted(key for key in snapshot if self.rank.get(key, 1) < lowest and namespaces == {key.namespace})

    def manifest(self, call, key, snapshot):
        if key in call.fields or key not in self.declared:
            return manifests.with_fields(self.place.reference(key), call.fields.get(key, {}))
        return self.declared[key].manifest(self.place, snapshot)

    def options(self, call, snapshot):
        """Return the module's options, as a user would write them who looks up the owners' UIDs first."""
        named = [key for key in call.named if call.state != "present" or key in call.fields or key in self.declared]
        options = {
            "definition": [self.manifest(call, key, snapshot) for key in named],
            "apply_set": call.apply_set,
            "state": call.state,
            "prune": call.prune,
            "recreate": bool(call.to_recreate),
            "delete_contents": call.delete_contents,
            "rules": [
                *({"match": _match(key), "keep": True} for key in sorted(call.kept_by_rule)),
                *({"match": _match(key), "skip": True} for key in sorted(call.skipped)),
            ],
        }
        if self.ignores_fields and call.applies_declarations:
            options["ignore_fields"] = [".".join(manifests.IGNORED)]
        if owner := self.owner_for_all(call, snapshot):
            reference = reference_to(snapshot[owner])
            options["owner_reference"] = {name: reference[name] for name in ("apiVersion", "kind", "name")}
        return {name: value for name, value in options.items() if value or name == "definition"}

    def owner_for_all(self, call, snapshot):
        owner = self.owner_reference.get(call.apply_set)
        if owner and call.applies_declarations and owner.namespace == self.place.home:
            return owner if owner in self.possible_owners(call.named, snapshot) else None
        return None

    def declared_owners(self, call, snapshot):
        if not call.applies_declarations:
            return set()
        own = {self.declared[key].owner for key in call.named if key in self.declared}
        return {self.owner_for_all(call, snapshot), *own} - {None}

    def forget(self, lost, snapshot):
        """Forget what has gone with the lost objects. One that was recreated is lost, and in the snapshot too."""
        self.member_of = {key: name for key, name in self.member_of.items() if key in snapshot}
        self.added = {(name, key): paths for (name, key), paths in self.added.items() if key not in lost}
        self.owner_reference = {name: key for name, key in self.owner_reference.items() if key in snapshot}
        for key, declaration in list(self.declared.items()):
            if declaration.owner not in snapshot:
                declaration.owner = None
            if declaration.is_part and key not in snapshot:
                del self.declared[key]
                self.remove_from_inputs(key)

    def remove_from_inputs(self, key):
        for keys in self.inputs.values():
            keys.discard(key)

    def record_success(self, task, taken_back, start, end):
        """`start` is the snapshot from before the first try, and `end` the one after the last."""
        for name, key in taken_back:
            self.added.pop((name, key), None)
            if self.member_of.get(key) == name:
                del self.member_of[key]
        for call in task:
            if call.applies_declarations:
                self.member_of.update(dict.fromkeys(call.named, call.apply_set))
                self.ever_applied.update(call.named)
            elif call.state == "patched" and call.apply_set:
                for key in set(call.named) & set(end):
                    earlier = manifests.fields_of(start[key]) if key in start else {}
                    new = {path for path, value in call.fields[key].items() if value and path not in earlier}
                    self.added.setdefault((call.apply_set, key), set()).update(new)


def _match(key):
    return {name: value for name, value in key._asdict().items() if value}
