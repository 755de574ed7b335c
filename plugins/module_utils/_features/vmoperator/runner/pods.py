"""What a VM's existing pod has, and what is to become of it."""

from __future__ import annotations

from ...._base.data import Manifest, annotations_of, dig, is_terminating, labels_of
from .existing import INSTANCE, Existing, Volume, name_of

CONFIG_VERSION = "vmrunner.jdrupes.org/cmVersion"
PASSWORD_VERSION = "vmrunner.jdrupes.org/dpVersion"
_NO_FAILURE = (0, 137, 143)  # the guest's shutdown, SIGKILL and SIGTERM


def main_pod(pods: list[Manifest]) -> Manifest | None:
    """A VM has one pod. If someone else has given it more, one that is not terminating counts."""
    return min(pods, key=is_terminating, default=None)


def container_of(pod: Manifest) -> Manifest:
    """Return the runner's container, which is named after the VM. Admission may have added others."""
    containers: list[Manifest] = dig(pod, "spec", "containers") or [{}]
    return next((each for each in containers if each.get("name") == labels_of(pod)[INSTANCE]), containers[0])


def spice_port_of(pod: Manifest) -> int | None:
    ports = container_of(pod).get("ports") or []
    return next((port.get("containerPort") for port in ports if port.get("name") == "spice"), None)


def device_names(pod: Manifest) -> list[str]:
    return [device.get("name") for device in container_of(pod).get("volumeDevices") or []]


def mounted_secret(pod: Manifest) -> str | None:
    config = next((volume for volume in dig(pod, "spec", "volumes", default=[]) if volume["name"] == "config"), None)
    sources = dig(config, "projected", "sources", default=[])
    return next((source["secret"]["name"] for source in sources if "secret" in source), None)


def has_ended(pod: Manifest) -> bool:
    """Whether the kubelet will never run it again."""
    return dig(pod, "status", "phase") in ("Succeeded", "Failed") and not is_terminating(pod)


def is_stranded(pod: Manifest, next_pod: Manifest, existing: Existing) -> bool:
    """Whether it has never started and never will, since it waits for the deleted PVC of a removed disk."""
    if dig(pod, "status", "phase") != "Pending" or is_terminating(pod):
        return False
    dropped = set(device_names(pod)) - set(device_names(next_pod))
    return any(not existing.pvc(Volume(name, labels_of(pod)[INSTANCE])) for name in dropped)


def is_down(pod: Manifest) -> bool:
    return is_terminating(pod) or has_ended(pod) or _last_exit(pod) is not None


def failure_of(pod: Manifest) -> str | None:
    """Say how the runner itself has failed. A guest's shutdown, an eviction, a reboot or a kill is not its failure."""
    ending = _last_exit(pod)
    if ending is None or is_terminating(pod) or _is_disrupted(pod):
        return None
    if not ending:
        return f"The runner in pod {name_of(pod)} is in CrashLoopBackOff"
    if ending.get("exitCode") in _NO_FAILURE or ending.get("reason", "Error") != "Error":
        return None
    return f"The runner in pod {name_of(pod)} ended with code {ending.get('exitCode')}"


def _last_exit(pod: Manifest) -> Manifest | None:
    """Return how the runner has ended, if it has not been started again. It is empty if the kubelet does not say."""
    statuses = dig(pod, "status", "containerStatuses", default=[])
    status = next((each for each in statuses if each["name"] == container_of(pod).get("name")), None)
    ending: Manifest | None = dig(status, "state", "terminated")
    if dig(status, "state", "waiting", "reason") == "CrashLoopBackOff":
        ending = dig(status, "lastState", "terminated", default={})
    return ending


def _is_disrupted(pod: Manifest) -> bool:
    """A pod has a reason of its own only when its node has ended it, as in Evicted."""
    conditions = {each["type"]: each["status"] for each in dig(pod, "status", "conditions", default=[])}
    return bool(dig(pod, "status", "reason")) or conditions.get("DisruptionTarget") == "True"


def stale_versions(pod: Manifest, config_version: str, secret_version: str) -> dict[str, str]:
    """Return the annotations to patch. The kubelet refreshes a pod's mounted files at once when the pod changes."""
    present = annotations_of(pod)
    wanted = {CONFIG_VERSION: config_version, PASSWORD_VERSION: secret_version if PASSWORD_VERSION in present else ""}
    return {key: version for key, version in wanted.items() if version and present.get(key) != version}
