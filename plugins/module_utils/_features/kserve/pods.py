"""A pod's containers, and the dry-run pods that show what admission makes of a model's pod."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.data import Manifest, dig

_RESOURCES = {"cpu": "10m", "memory": "16Mi"}


def containers_of(pod: Manifest) -> list[Manifest]:
    return [*dig(pod, "spec", "containers", default=[]), *dig(pod, "spec", "initContainers", default=[])]


def trial_pod(labels: Mapping[str, str], annotations: Mapping[str, str], *containers: Manifest) -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "steadystate-probe-", "labels": dict(labels), "annotations": dict(annotations)},
        "spec": {
            "automountServiceAccountToken": False,
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": list(containers),
        },
    }


def trial_container(name: str) -> Manifest:
    return {
        "name": name,
        "image": "steadystate/never-pulled:1",
        "resources": {"requests": _RESOURCES, "limits": _RESOURCES},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
