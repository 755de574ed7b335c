"""Finds the ConfigMaps and Secrets that pods still use. Without them such a pod could not restart a container."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._base import kinds
from ..._base.data import Manifest, controller_of, dig, uid_of
from ..._cluster.client import Cluster
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..model import Identity, Target

_MOST_OWNERS = 5  # above a pod


class PodUsage:
    def __init__(self, cluster: Cluster, going: Collection[str]) -> None:
        """`going` are the uids of what the run deletes. The pods of those objects do not count."""
        self._cluster = cluster
        self._going = going
        self._owners: dict[tuple[str, str, str], dict[str, Manifest]] = {}

    def users_of(self, targets: Collection[Target]) -> dict[Identity, str]:
        """Return the name of one pod for each of the targets that is in use."""
        configs = {each.identity for each in targets if each.kind in (kinds.CONFIG_MAP, kinds.SECRET)}
        users: dict[Identity, str] = {}
        for namespace in sorted({identity[2] for identity in configs}):
            for pod in self._running_pods(namespace):
                pulls = [("Secret", each.get("name")) for each in dig(pod, "spec", "imagePullSecrets", default=[])]
                used = configs & {
                    ("", kind, namespace, name) for kind, name in [*kinds.configs_named_in(pod["spec"]), *pulls]
                }
                if used - users.keys() and not self._is_going(pod):
                    users.update(dict.fromkeys(used, pod["metadata"]["name"]))
        return users

    def _running_pods(self, namespace: str) -> Iterator[Manifest]:
        try:
            for page in self._cluster.pages(PODS, namespace):
                yield from (pod for pod in page.items if dig(pod, "status", "phase") not in ("Succeeded", "Failed"))
        except ApiError as error:
            if error.code != 403:
                raise

    def _is_going(self, live: Manifest, depth: int = 0) -> bool:
        owner = controller_of(live)
        if uid_of(live) in self._going or (owner and owner["uid"] in self._going):
            return True
        if not owner or depth == _MOST_OWNERS:
            return False
        found = self._objects_like(owner, live["metadata"].get("namespace")).get(owner["uid"])
        return bool(found and self._is_going(found, depth + 1))

    def _objects_like(self, owner: Manifest, namespace: str) -> dict[str, Manifest]:
        key = (owner["apiVersion"], owner["kind"], namespace)
        if key not in self._owners:
            try:
                resource = self._cluster.discovery.find(owner["apiVersion"], owner["kind"])
                items = self._cluster.list(resource, namespace, metadata_only=True).items if resource else []
            except ApiError:
                items = []  # Its pods then count, until a later run finds them gone.
            self._owners[key] = {uid_of(each): each for each in items}
        return self._owners[key]
