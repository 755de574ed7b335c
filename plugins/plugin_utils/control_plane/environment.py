"""The environment of a process that may reach the throwaway control plane and no other cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

# Variables that would lead a child process to the user's own cluster.
_FOREIGN_PREFIXES = ("K8S_AUTH_", "KUBERNETES_SERVICE_", "KUBERNETES_MASTER", "HELM_KUBE", "STEADYSTATE_")


def confined(environ: Mapping[str, str], kubeconfig: Path, kubectl_folder: Path) -> dict[str, str]:
    result = {name: value for name, value in environ.items() if not name.startswith(_FOREIGN_PREFIXES)}
    for name in {"NO_PROXY", "no_proxy"} & {"NO_PROXY", *result}:
        hosts = [*filter(None, result.get(name, "").split(",")), "127.0.0.1", "localhost"]
        result[name] = "*" if "*" in hosts else ",".join(dict.fromkeys(hosts))
    return {
        **result,
        "KUBECONFIG": str(kubeconfig),
        "KUBECACHEDIR": str(kubeconfig.with_name("kubectl-cache")),
        "PATH": f"{result.get('PATH', os.defpath)}{os.pathsep}{kubectl_folder}",
    }
