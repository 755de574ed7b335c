"""Other people in the namespace, who make objects of their own, copy ours, and add owners."""

import itertools

from tests.support.losses import manifests
from tests.support.losses.snapshot import CLAIM, Key, owner_uids, reference_to, uid_of
from tests.support.objects import with_meta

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
        self._open_to_parts = []

    def parts(self, snapshot):
        """Return the objects to which a set may add a key."""
        return [key for key in self._open_to_parts if key in snapshot]

    def act(self, snapshot):
        """Do a few things, and keep the snapshot up to date."""
        acts = (self._make_alone, self._make_chain, self._make_chain, self._copy, self._add_owner, self._add_owner)
        for act in self._random.choices(acts, k=self._random.randint(0, 2)):
            act(snapshot)

    def _make_alone(self, snapshot):
        self._make(self._random.choice(_KINDS[:3]), None, snapshot)

    def _make_chain(self, snapshot):
        owner = self._pick(self._model.member_of)
        for link in range(self._random.randint(1, 3)):
            owner = self._make(self._random.choice(_KINDS), owner, snapshot)

    def _make(self, kind, owner, snapshot):
        key = Key(kind, f"theirs{next(self._numbers)}")
        manifest = with_meta(manifests.whole(key), namespace=self._model.namespace)
        is_kept = self._random.random() < 0.15
        if is_kept:
            manifest["metadata"]["annotations"][manifests.KEEP] = "true"
        elif kind in ("ConfigMap", "Secret"):
            self._open_to_parts.append(key)
        if owner:
            manifest["metadata"]["ownerReferences"] = [reference_to(snapshot[owner])]
        write = self._random.choice((self._cluster.create, self._cluster.apply))
        snapshot[key] = write(manifest, _MANAGER)
        self._model.rank[key] = self._random.uniform(self._model.rank[owner] if owner else -0.5, 1)
        self._log(f"another user makes {key} by {write.__name__}, with the owner {owner}{', kept' if is_kept else ''}")
        return key

    def _copy(self, snapshot):
        if original := self._pick(
            key for key in self._model.member_of if key.kind in ("ConfigMap", "Secret", "Widget")
        ):
            key = Key(original.kind, f"copy{next(self._numbers)}")
            metadata = snapshot[original]["metadata"]
            copied = {name: metadata[name] for name in ("namespace", "labels", "annotations") if name in metadata}
            manifest = {**snapshot[original], "metadata": {**copied, "name": key.name}}
            snapshot[key] = self._cluster.create(manifest, _MANAGER)
            self._model.rank[key] = self._random.random()
            self._log(f"another user copies {original}, labels and all, to {key}")

    def _add_owner(self, snapshot):
        key = self._pick(key for key in snapshot if key in self._model.rank)
        owner = key and self._pick(self._model.possible_owners([key], snapshot))
        if owner and uid_of(snapshot[owner]) not in owner_uids(snapshot[key]):
            references = [*snapshot[key]["metadata"].get("ownerReferences", []), reference_to(snapshot[owner])]
            snapshot[key] = self._cluster.patch(snapshot[key], {"metadata": {"ownerReferences": references}}, _MANAGER)
            self._log(f"another user makes {owner} an owner of {key}")

    def _pick(self, keys):
        return self._random.choice(sorted(keys) or [None])
