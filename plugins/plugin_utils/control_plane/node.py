"""Stands in for the scheduler, a volume provisioner and the kubelet. It runs no container, and gives no pod an IP.

A pod or claim with the label `stand-in-node/stay-pending` is left alone, and so stays Pending.
"""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress

from . import node_objects
from .admin_client import AdminClient, Manifest, Refused, ref
from .node_objects import NODE_NAME, PodState
from .processes import eventually

with suppress(ImportError):  # The keeper reports a missing library.
    from urllib3.exceptions import HTTPError

STAY_PENDING = "stand-in-node/stay-pending"
_WATCHED = ("pods", "persistentvolumeclaims", "persistentvolumes")


class StandInNode:
    """Binds PersistentVolumeClaims and pods, and finishes deleting pods.

    A pod stays Pending until `set_pods` or `keep_pods`.
    """

    def __init__(self, cluster: AdminClient) -> None:
        self._cluster = cluster
        self._seen: dict[str, dict[str, Manifest]] = {resource: {} for resource in _WATCHED}
        self._state_by_namespace: dict[str | None, PodState | None] = {}
        self._changed = threading.Event()
        self._stopped = threading.Event()

    def start(self) -> None:
        node = self._cluster.create(node_objects.node(), manager="kubelet")
        # Admission taints every new node as not ready, and the controller that would lift that is off.
        self._cluster.patch(node, {"spec": {"taints": None}})
        for resource in _WATCHED:
            threading.Thread(target=self._watch, args=(resource,), daemon=True).start()
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._changed.set()

    def set_pods(self, namespace: str, selector: str, state: PodState, timeout: float = 45) -> list[str]:
        """Wait for pods with this label selector that can reach the state, put them in it, and return their names."""
        node_objects.raise_unless_state(state)
        names: list[str] = []

        def all_are_set() -> bool:
            pods = self._cluster.list("v1", "Pod", namespace, labelSelector=selector)
            waiting = [pod for pod in pods if _can_become(pod, state) and pod["metadata"]["name"] not in names]
            if not all(pod["spec"].get("nodeName") for pod in waiting):
                return False
            done = [pod["metadata"]["name"] for pod in waiting if _unless_outdated(self._set_status, pod, state)]
            names.extend(done)
            return bool(names) and len(done) == len(waiting)

        eventually(all_are_set, f"pods with {selector} in {namespace} that can become {state}", timeout)
        return names

    def keep_pods(self, namespace: str | None, state: PodState | None) -> None:
        """Keep putting the namespace's pods in this state.

        A namespace of None sets the default, and a state of None stops it.
        """
        if state is not None:
            node_objects.raise_unless_state(state)
        self._state_by_namespace[namespace] = state
        self._changed.set()

    def _watch(self, resource: str) -> None:
        while not self._stopped.is_set():
            seen = self._seen[resource] = {}
            with suppress(Refused, OSError, HTTPError):
                for event in self._cluster.watch(f"/api/v1/{resource}"):
                    if event["type"] == "ERROR":
                        break
                    uid = event["object"]["metadata"]["uid"]
                    if event["type"] == "DELETED":
                        seen.pop(uid, None)
                    else:
                        seen[uid] = event["object"]
                    self._changed.set()
            self._stopped.wait(0.2)

    def _work(self) -> None:
        while self._changed.wait() and not self._stopped.is_set():
            self._changed.clear()
            for resource, reconcile in zip(
                _WATCHED, (self._reconcile_pod, self._reconcile_claim, self._reconcile_volume)
            ):
                for live in self._all(resource):
                    self._try(reconcile, live)
            # A burst of events then costs one pass.
            self._stopped.wait(0.01)

    def _try(self, reconcile: Callable[[Manifest], None], live: Manifest) -> None:
        try:
            _unless_outdated(reconcile, live)
        except (Refused, OSError, HTTPError) as error:
            # A test may restart the API server, or register a webhook that refuses us. No event would follow.
            if not self._stopped.wait(0.2):
                if isinstance(error, Refused):
                    traceback.print_exception(error, limit=0)
                self._changed.set()

    def _all(self, resource: str) -> list[Manifest]:
        return list(self._seen[resource].copy().values())

    def _reconcile_pod(self, pod: Manifest) -> None:
        metadata = pod["metadata"]
        state = self._state_by_namespace.get(metadata["namespace"], self._state_by_namespace.get(None))
        if metadata.get("deletionGracePeriodSeconds"):
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
            self._cluster.request("DELETE", self._cluster.path(pod), options)
        elif not pod["spec"].get("nodeName"):
            if self._can_be_scheduled(pod):
                self._bind(pod)
        elif state and _can_become(pod, state):
            self._set_status(pod, state)

    def _can_be_scheduled(self, pod: Manifest) -> bool:
        bound = {
            claim["metadata"]["name"]
            for claim in self._all("persistentvolumeclaims")
            if claim["metadata"]["namespace"] == pod["metadata"]["namespace"] and claim["status"]["phase"] == "Bound"
        }
        return _awaits_scheduling(pod) and _claim_names(pod) <= bound

    def _bind(self, pod: Manifest) -> None:
        metadata = {key: pod["metadata"][key] for key in ("name", "uid")}
        binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": NODE_NAME}}
        self._cluster.request("POST", f"{self._cluster.path(pod)}/binding", binding)

    def _set_status(self, pod: Manifest, state: PodState) -> None:
        # With the resourceVersion, a phase that a test has just written is never overwritten.
        metadata = {"resourceVersion": pod["metadata"]["resourceVersion"]}
        patch = {"metadata": metadata, "status": node_objects.pod_status(pod, state)}
        self._cluster.patch(pod, patch, manager="kubelet", subresource="status")

    def _reconcile_claim(self, claim: Manifest) -> None:
        """Make a volume that is reserved for the claim. kube-controller-manager then binds the two."""
        if claim["spec"].get("volumeName") or _is_left_alone(claim):
            return
        volume = node_objects.volume_for(claim)
        is_made = any(seen["metadata"]["name"] == volume["metadata"]["name"] for seen in self._all("persistentvolumes"))
        if not is_made and (self._has_consumer(claim) or not self._waits_for_consumer(claim)):
            self._cluster.create(volume)

    def _has_consumer(self, claim: Manifest) -> bool:
        return any(
            pod["metadata"]["namespace"] == claim["metadata"]["namespace"]
            and claim["metadata"]["name"] in _claim_names(pod)
            and _awaits_scheduling(pod)
            for pod in self._all("pods")
        )

    def _waits_for_consumer(self, claim: Manifest) -> bool:
        name = claim["spec"].get("storageClassName")
        storage_class = name and self._cluster.get(ref("storage.k8s.io/v1", "StorageClass", name))
        return bool(storage_class and storage_class["volumeBindingMode"] == "WaitForFirstConsumer")

    def _reconcile_volume(self, volume: Manifest) -> None:
        is_ours = volume["spec"].get("csi", {}).get("driver") == node_objects.DRIVER
        is_released = volume["status"].get("phase") == "Released" and "deletionTimestamp" not in volume["metadata"]
        if is_ours and is_released and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete":
            self._cluster.delete(volume)


def _unless_outdated(write: Callable[..., None], *arguments: object) -> bool:
    """Return False if the object has changed or gone since it was read."""
    try:
        write(*arguments)
    except Refused as error:
        if error.code not in (404, 409):
            raise
        return False
    return True


def _is_left_alone(live: Manifest) -> bool:
    return "deletionTimestamp" in live["metadata"] or STAY_PENDING in live["metadata"].get("labels", {})


def _awaits_scheduling(pod: Manifest) -> bool:
    return pod["status"]["phase"] == "Pending" and not _is_left_alone(pod) and not pod["spec"].get("schedulingGates")


def _can_become(pod: Manifest, state: PodState) -> bool:
    earlier_phases = ("Pending",) if state == "Ready" else ("Pending", "Running")
    return pod["status"]["phase"] in earlier_phases and not _is_left_alone(pod)


def _claim_names(pod: Manifest) -> set[str]:
    volumes = pod["spec"].get("volumes", [])
    return {volume["persistentVolumeClaim"]["claimName"] for volume in volumes if "persistentVolumeClaim" in volume}
