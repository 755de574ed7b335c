"""What a VM's existing pod has, and what is to become of it."""

from __future__ import annotations

from ...._base.data import Manifest, annotations_of, dig, is_terminating, labels_of
from .existing import INSTANCE, name_of

CONFIG_VERSION = "vmrunner.jdrupes.org/cmVersion"
PASSWORD_VERSION = "vmrunner.jdrupes.org/dpVersion"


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


def has_succeeded(pod: Manifest) -> bool:
    return bool(dig(pod, "status", "phase") == "Succeeded") and not is_terminating(pod)


def failure_of(pod: Manifest) -> str | None:
    """Say how the runner has failed. An exit with 0 is the guest's own shutdown, and no failure."""
    if is_terminating(pod) or has_succeeded(pod):
        return None
    statuses = dig(pod, "status", "containerStatuses", default=[])
    state = next((each.get("state") for each in statuses if each["name"] == container_of(pod).get("name")), None)
    if code := dig(state, "terminated", "exitCode"):
        return f"The runner in pod {name_of(pod)} ended with code {code}"
    if dig(state, "waiting", "reason") == "CrashLoopBackOff":
        return f"The runner in pod {name_of(pod)} is in CrashLoopBackOff"
    return f"The pod {name_of(pod)} has failed" if dig(pod, "status", "phase") == "Failed" else None


def stale_versions(pod: Manifest, config_version: str, secret_version: str) -> dict[str, str]:
    """Return the annotations to patch. The kubelet refreshes a pod's mounted files at once when the pod changes."""
    present = annotations_of(pod)
    wanted = {CONFIG_VERSION: config_version, PASSWORD_VERSION: secret_version if PASSWORD_VERSION in present else ""}
    return {key: version for key, version in wanted.items() if version and present.get(key) != version}
