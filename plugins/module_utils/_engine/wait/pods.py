"""Reads what a kubelet says of a pod's containers, and which revision of its workload a pod has."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._base.data import Manifest, annotations_of, controller_of, dig, labels_of
from ..model import Container
from .conditions import condition_of

# Only these states' messages are quoted. Once a container has been started, one can hold what it printed.
_NEVER_STARTED = {
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
}
_CANNOT_RUN = {*_NEVER_STARTED, "CrashLoopBackOff", "CreateContainerError", "RunContainerError"}


class Trouble(NamedTuple):
    why: str
    cannot_run: bool = False  # It is more than slow, but someone may yet push the image or create the Secret.
    is_crash_loop: bool = False  # with the image that the pod's spec now has


def trouble_of(pod: Manifest) -> Trouble | None:
    """Tell of the first container that cannot run, or else of the first that has anything to tell."""
    images = _images_of(pod)
    troubles = filter(None, (_trouble(status, images.get(status["name"], "")) for status in _statuses_of(pod)))
    return min(troubles, key=lambda trouble: not trouble.cannot_run, default=None)


def outgoing_containers(before: Manifest, after: Manifest) -> frozenset[Container]:
    """Return the running containers that the kubelet will replace, because a write has given them another image."""
    old, new = _images_of(before), _images_of(after)
    changed = {name for name in new if new[name] != old.get(name)}
    stale = [
        each for each in _statuses_of(after) if each["name"] in changed and not _may_be_about(each, new[each["name"]])
    ]
    return _running_among(stale)


def running_containers(pod: Manifest) -> frozenset[Container]:
    return _running_among(_statuses_of(pod))


def _running_among(statuses: list[Manifest]) -> frozenset[Container]:
    return frozenset(
        Container(status["name"], status.get("containerID", ""), status.get("image", ""))
        for status in statuses
        if dig(status, "state", "running") is not None
    )


def _images_of(pod: Manifest) -> dict[str, str]:
    return {
        container["name"]: container.get("image", "")
        for key in ("initContainers", "containers")
        for container in dig(pod, "spec", key, default=[])
    }


def _statuses_of(pod: Manifest) -> list[Manifest]:
    keys = ("initContainerStatuses", "containerStatuses")
    return [status for key in keys for status in dig(pod, "status", key, default=[])]


def _trouble(status: Manifest, image: str) -> Trouble | None:
    container = f"the container {status['name']}"
    if end := _bad_end(status, "state"):
        return Trouble(f"{container} {end}", cannot_run=True)
    last_end = _bad_end(status, "lastState")
    reason = dig(status, "state", "waiting", "reason")
    if reason in _NEVER_STARTED:
        message = dig(status, "state", "waiting", "message")
        return Trouble(f"{container} is in {reason}" + (f" ({message})" if message else ""), cannot_run=True)
    if reason and reason != "PodInitializing":
        why = f"{container} is in {reason}" + (f", and last {last_end}" if last_end else "")
        return Trouble(why, reason in _CANNOT_RUN, reason == "CrashLoopBackOff" and _may_be_about(status, image))
    if last_end and dig(status, "state", "running") is not None and not status.get("ready"):
        return Trouble(f"{container} is not ready, and last {last_end}")
    return None


def _bad_end(status: Manifest, state: str) -> str:
    end = dig(status, state, "terminated", default={})
    if not end.get("exitCode"):
        return ""
    reason = end.get("reason", "Error")
    if reason == "StartError" and re.search(r"executable file .*not found", end.get("message", "")):
        reason += ": its command was not found"
    return f"ended with the code {end['exitCode']}" + ("" if reason == "Error" else f" ({reason})")


def _may_be_about(status: Manifest, image: str) -> bool:
    """Whether a container's status is about this image.

    The kubelet raises observedGeneration before it replaces a container, so only the image tells. A runtime may report
    another name of the same image, and so `False` proves nothing.
    """
    name, at, digest = image.partition("@")
    if at:
        return str(status.get("imageID", "")).endswith(digest)
    tagged = name if ":" in name.rpartition("/")[2] else f"{name}:latest"
    return any(f"/{status.get('image')}".endswith(f"/{each}") for each in (name, tagged))


def has_newest_revision(pod: Manifest, workload: Manifest) -> bool:
    """`True` where the workload has no revisions, or does not say which is the newest."""
    if workload["kind"] == "DaemonSet":
        generation = annotations_of(workload).get("deprecated.daemonset.template.generation")
        return labels_of(pod).get("pod-template-generation") == generation
    if workload["kind"] == "StatefulSet":
        return bool(labels_of(pod).get("controller-revision-hash") == dig(workload, "status", "updateRevision"))
    # A Deployment's condition names its newest ReplicaSet, which spares listing them.
    newest = re.search(r'"(\S+)"', condition_of(workload, "Progressing").get("message", ""))
    return not newest or (controller_of(pod) or {}).get("name") == newest[1]


def ordinal_of(pod: Manifest) -> int:
    """Return a StatefulSet's pod's number, or -1."""
    last = pod["metadata"]["name"].rpartition("-")[2]
    return int(last) if last.isdecimal() else -1
