"""What the user has declared for two sets, and which set has applied what."""

import base64
import hashlib
from dataclasses import dataclass, field

from tests.support.losses import manifests
from tests.support.losses.snapshot import Key, reference_to

SETS = ("shop", "bank")


@dataclass
class Declaration:
    """One manifest of the user's. It outlives its object, so that the object can come back."""

    key: Key
    value: int = 0
    serial: int = 0
    keep: bool = False
    create_only: bool = False
    is_part: bool = False  # It only adds a key to another user's object.
    owner: Key | None = None

    def manifest(self, snapshot):
        if self.is_part:
            return manifests.part(self.key, self.value)
        manifest = manifests.whole(self.key, self.value, self.serial)
        flags = {manifests.KEEP: self.keep, manifests.CREATE_ONLY: self.create_only}
        manifest["metadata"]["annotations"].update({name: "true" for name, is_set in flags.items() if is_set})
        if self.owner:
            manifest["metadata"]["ownerReferences"] = [reference_to(snapshot[self.owner])]
        return manifest


@dataclass
class Task:
    """One converge task. After a kill it is run again."""

    apply_set: str
    named: list[Key]
    absent: bool = False
    prune: bool = False
    to_recreate: set[str] = field(default_factory=set)  # the UIDs of the objects whose immutable field changes


@dataclass
class Model:
    namespace: str
    declared: dict[Key, Declaration] = field(default_factory=dict)
    inputs: dict[str, set[Key]] = field(default_factory=lambda: {name: set() for name in SETS})
    owner_reference: dict[str, Key] = field(default_factory=dict)
    # The set that last applied an object. It is not read from the label, which the product may have got wrong.
    member_of: dict[Key, str] = field(default_factory=dict)
    # An owner always ranks below its dependent, so that owners form no cycle.
    rank: dict[Key, float] = field(default_factory=dict)

    def set_id(self, name):
        """The value of the members' label, by the ApplySet convention."""
        digest = hashlib.sha256(f"steadystate-set-{name}.{self.namespace}.ConfigMap.".encode()).digest()
        return f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"

    def members(self, name):
        return {key for key, holder in self.member_of.items() if holder == name}

    def possible_owners(self, dependents, snapshot):
        lowest = min((self.rank[key] for key in dependents), default=1)
        return sorted(key for key in snapshot if key in self.rank and self.rank[key] < lowest)

    def options(self, task, snapshot):
        """Return the module's options, as a user would write them who looks up the owners' UIDs first."""
        options = {
            "definition": [self.declared[key].manifest(snapshot) for key in task.named if key in self.declared],
            "namespace": self.namespace,
            "apply_set": task.apply_set,
            "state": "absent" if task.absent else "present",
            "prune": task.prune,
            "recreate": bool(task.to_recreate),
            "allow_empty": True,
        }
        if owner := self.owner_for_all(task, snapshot):
            options["owner_reference"] = {"apiVersion": snapshot[owner]["apiVersion"], **owner._asdict()}
        return options

    def owner_for_all(self, task, snapshot):
        owner = self.owner_reference.get(task.apply_set)
        return owner if owner and not task.absent and owner in self.possible_owners(task.named, snapshot) else None

    def forget_what_is_gone(self, snapshot):
        self.member_of = {key: name for key, name in self.member_of.items() if key in snapshot}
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

    def record_success(self, task):
        if task.prune:
            for key in self.members(task.apply_set) - set(task.named):
                if self.declared[key].is_part:
                    del self.member_of[key]
        if not task.absent:
            self.member_of.update(dict.fromkeys(task.named, task.apply_set))
