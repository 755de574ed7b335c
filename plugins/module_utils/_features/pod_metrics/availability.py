"""What a cluster that does not serve MutatingAdmissionPolicy needs, which depends on its version."""

from __future__ import annotations

import re

from .manifests import ADMISSION, POLICY

_FIRST_MINOR = 32
_FIRST_BETA_MINOR = 34
_FIRST_STABLE_MINOR = 36
_OTHER_MODES = "mode=webhook with the daemon, mode=workloads, or the filter inject_pod_metrics on your manifests."


def not_served_message(server_version: str) -> str:
    """`server_version` is the server's gitVersion, such as v1.33.4-eks-1a2b3c."""
    return f"The cluster does not serve {POLICY}. {_how_to_enable(server_version)} Or use {_OTHER_MODES}"


def _how_to_enable(server_version: str) -> str:
    found = re.match(r"v?1\.(\d+)", server_version)
    if not found:
        return f"It needs Kubernetes 1.{_FIRST_MINOR} or later, and is on by default from 1.{_FIRST_STABLE_MINOR}."
    minor = int(found[1])
    if minor < _FIRST_MINOR:
        return f"Kubernetes 1.{minor} does not have it, so upgrade to 1.{_FIRST_MINOR} or later."
    if minor >= _FIRST_STABLE_MINOR:
        return (
            f"On Kubernetes 1.{minor} it is on by default, so see whether kube-apiserver's --feature-gates, "
            "--runtime-config or --emulated-version turns it off."
        )
    version = "v1beta1" if minor >= _FIRST_BETA_MINOR else "v1alpha1"
    return (
        f"On Kubernetes 1.{minor}, start kube-apiserver with --feature-gates={POLICY}=true "
        f"and --runtime-config={ADMISSION}/{version}=true."
    )
