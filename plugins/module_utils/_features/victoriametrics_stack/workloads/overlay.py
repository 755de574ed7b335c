"""A Source in which the self-scrapes that a run is about to write already stand."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...._base.data import Manifest, dig, with_metadata
from ..core.objects import KubeObject, Source
from .self_scrapes import SELF_SCRAPE_KINDS


class Overlay:
    def __init__(self, live: Source) -> None:
        self._live = live
        self._wanted: dict[KubeObject, Sequence[Manifest]] = {}
        self._listed: dict[str, dict[str, KubeObject]] = {}
        self._owned: dict[str, list[KubeObject]] = {}  # the live scrape objects, by their owner's namespace and name
        self._merged: dict[str, list[KubeObject]] = {}

    def add(self, parent: KubeObject, self_scrapes: Sequence[Manifest]) -> None:
        """Put these in the place of the live ones that the parent controls."""
        self._wanted[parent] = self_scrapes
        self._merged.clear()

    def withdraw(self, parent: KubeObject) -> None:
        del self._wanted[parent]
        self._merged.clear()

    def is_changed_by(self, parent: KubeObject) -> bool:
        def essence(scrapes: Sequence[KubeObject]) -> Manifest:
            return {each.kind + each.key: each.spec for each in scrapes}

        wanted = [KubeObject(each) for each in self._wanted[parent]]
        live = self._controlled_by(parent)
        labels = {each.kind + each.key: each.labels for each in live}
        return essence(wanted) != essence(live) or any(
            labels[each.kind + each.key].get(key) != value for each in wanted for key, value in each.labels.items()
        )

    def get(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        return self._live.get(kind, namespace, name)

    def unread(self, kind: str) -> Collection[str]:
        return self._live.unread(kind)

    def of_kind(self, kind: str) -> Sequence[KubeObject]:
        if kind not in SELF_SCRAPE_KINDS:
            return self._live.of_kind(kind)
        if kind not in self._merged:
            self._merged[kind] = self._merge(kind)
        return self._merged[kind]

    def _merge(self, kind: str) -> list[KubeObject]:
        live = self._live_by_key(kind)
        replaced = {each for parent in self._wanted for each in self._controlled_by(parent)}
        merged = {key: each for key, each in live.items() if each not in replaced}
        for manifest in (each for wanted in self._wanted.values() for each in wanted if each["kind"] == kind):
            key = KubeObject(manifest).key
            created = live[key].metadata.get("creationTimestamp") if key in live else None
            merged[key] = KubeObject(with_metadata(manifest, creationTimestamp=created))
        return [merged[key] for key in sorted(merged)]

    def _controlled_by(self, parent: KubeObject) -> list[KubeObject]:
        for kind in SELF_SCRAPE_KINDS:
            self._live_by_key(kind)
        return [each for each in self._owned.get(parent.key, ()) if parent.is_owner_of(each, as_controller=True)]

    def _live_by_key(self, kind: str) -> dict[str, KubeObject]:
        if kind not in self._listed:
            self._listed[kind] = {each.key: each for each in self._live.of_kind(kind)}
            for each in self._listed[kind].values():
                owners = each.metadata.get("ownerReferences")
                for owner in owners if isinstance(owners, list) else ():
                    self._owned.setdefault(f"{each.namespace}/{dig(owner, 'name')}", []).append(each)
        return self._listed[kind]
