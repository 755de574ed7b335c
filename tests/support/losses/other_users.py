"""Other people in the cluster, who make objects of their own, copy ours, and add fields, owners and finalizers."""

import itertools
import threading
from contextlib import contextmanager, suppress

from tests.support.losses import manifests
from tests.support.losses.snapshot import (
    CLAIM,
    FINALIZER,
    KINDS_AWAY,
    Key,
    is_held,
    owner_uids,
    reference_to,
    uid_of,
)
from tools.control_plane.admin_client import Refused

# No set has the last two kinds, so a chain through them is seen only by following owners upwards.
_KINDS = ("ConfigMap", "ConfigMap", "Secret", CLAIM, "Widget", "ServiceAccount", "ServiceMonitor")
_MANAGER = "other-user"


class OtherUsers:
    def __init__(self, cluster, model, random, log):
        self._cluster = cluster
        self._model = model
        self._random = random
        self._log = log
        self._numbers = itertools.count(1)
        self._open_to_parts = [Key("Namespace", model.place.away)]

    def parts(self, snapshot):
        """Return the objects to which a set may add a field."""
        return [key for key in self._open_to_parts if key in snapshot]

    def act(self, snapshot):
        """Do a few things, and keep the snapshot up to date."""
        acts = (
            *(self._make_alone, self._make_chain, self._make_chain, self._copy, self._add_owner, self._add_owner),
            *(self._add_field, self._add_finalizer, self._make_gadget),
        )
        for act in self._random.choices(acts, k=self._random.randint(0, 3)):
            act(snapshot)
        if self._model.ignores_fields:
            self._tune(snapshot)

    @contextmanager
    def operating(self, objects):
        """Clear the finalizer of each of these objects once it is deleted, as an operator would."""
        watched = [live for live in objects if FINALIZER in live["metadata"].get("finalizers", [])]
        is_over = threading.Event()

        def operate():
            while watched and not is_over.wait(0.03):
                self.release(filter(None, map(self._cluster.get, watched)))

        operator = threading.Thread(target=operate)
        operator.start()
        try:
            yield
        finally:
            is_over.set()
            operator.join()

    def release(self, objects):
        """Let go of the objects that only the finalizer holds, and return whether there were any."""
        held = list(filter(is_held, objects))
        for live in held:
            with suppress(Refused):  # It has gone meanwhile.
                self._cluster.patch(live, {"metadata": {"finalizers": None, "uid": uid_of(live)}}, _MANAGER)
        return bool(held)

    def _make_alone(self, snapshot):
        self._make(self._random.choice(_KINDS[:3]), self._random.choice(self._model.place), None, snapshot)

    def _make_gadget(self, snapshot):
        if self._model.place.crd in snapshot:
            self._make("Gadget", self._random.choice(self._model.place), None, snapshot)

    def _make_chain(self, snapshot):
        if owner := self._pick(key for key in self._model.member_of if key in self._model.rank):
            kinds = _KINDS if owner.namespace == self._model.place.home else KINDS_AWAY
            for link in range(self._random.randint(1, 3)):
                owner = self._make(self._random.choice(kinds), owner.namespace, owner, snapshot)

    def _make(self, kind, namespace, owner, snapshot):
        key = Key(kind, f"theirs{next(self._numbers)}", namespace)
        fields = {manifests.SPARE_LABEL: "theirs"}
        if kind in manifests.WITH_DATA:
            fields.update(dict.fromkeys((manifests.OTHER_KEY, manifests.SPARE_KEY), manifests.encoded("theirs")))
        manifest = manifests.with_fields(manifests.whole(self._model.place, key, value=-1), fields)
        is_kept = self._random.random() < 0.15
        if is_kept:
            manifest["metadata"]["annotations"][manifests.KEEP] = "true"
        elif kind in manifests.WITH_DATA:
            self._open_to_parts.append(key)
        if owner:
            manifest["metadata"]["ownerReferences"] = [reference_to(snapshot[owner])]
        write = self._random.choice((self._cluster.create, self._cluster.apply))
        if kind == "Gadget":
            write = self._cluster.apply  # The server holds up a POST for two seconds if the CRD is new.
        else:
            self._model.rank[key] = self._random.uniform(self._model.rank[owner] if owner else -0.5, 1)
        snapshot[key] = write(manifest, _MANAGER)
        self._log(f"another user makes {key} by {write.__name__}, with the owner {owner}{', kept' if is_kept else ''}")
        return key

    def _copy(self, snapshot):
        if original := self._pick(key for key in self._model.member_of if key.kind in KINDS_AWAY):
            key = Key(original.kind, f"copy{next(self._numbers)}", self._random.choice(self._model.place))
            metadata = snapshot[original]["metadata"]
            copied = {name: metadata[name] for name in ("labels", "annotations") if name in metadata}
            manifest = {**snapshot[original], "metadata": {**copied, "name": key.name, "namespace": key.namespace}}
            snapshot[key] = self._cluster.create(manifest, _MANAGER)
            self._model.rank[key] = self._random.random()
            self._log(f"another user copies {original}, labels and all, to {key}")

    def _add_owner(self, snapshot):
        key = self._pick(key for key in snapshot if key in self._model.rank)
        owner = key and self._pick(self._model.possible_owners([key], snapshot))
        if owner and uid_of(snapshot[owner]) not in owner_uids(snapshot[key]):
            references = [*snapshot[key]["metadata"].get("ownerReferences", []), reference_to(snapshot[owner])]
            self._patch(key, {("metadata", "ownerReferences"): references}, snapshot)
            self._log(f"another user makes {owner} an owner of {key}")

    def _add_field(self, snapshot):
        if key := self._pick(self._model.member_of):
            # recreate refuses an object that has other people's keys.
            takes_a_key = key.kind == "ConfigMap" and not manifests.has_immutable_field(key)
            path = manifests.SPARE_KEY if takes_a_key else manifests.SPARE_LABEL
            self._patch(key, {path: manifests.encoded("theirs") if takes_a_key else "theirs"}, snapshot)
            self._log(f"another user adds {'.'.join(path)} to {key}")

    def _add_finalizer(self, snapshot):
        if key := self._pick(key for key in self._model.member_of if key.kind in KINDS_AWAY):
            self._patch(key, {("metadata", "finalizers"): [FINALIZER]}, snapshot)
            self._log(f"another user adds a finalizer to {key}")

    def _tune(self, snapshot):
        if key := self._pick(filter(manifests.has_immutable_field, self._model.member_of)):
            self._patch(key, {manifests.IGNORED: f"tuned{next(self._numbers)}"}, snapshot)
            self._log(f"another user changes the ignored field of {key}")

    def _patch(self, key, fields, snapshot):
        snapshot[key] = self._cluster.patch(snapshot[key], manifests.with_fields({}, fields), _MANAGER)

    def _pick(self, keys):
        return self._random.choice(sorted(keys) or [None])
