"""Installs the programs that render manifests, from conda-forge."""

from __future__ import annotations

from pathlib import Path

from .binaries import install

HELM_VERSIONS = {3: "3.19.0", 4: "4.2.0"}
KUSTOMIZE_VERSION = "5.8.1"


def helm_folder(major: int = 4) -> Path:
    return install(f"helm-{HELM_VERSIONS[major]}", [f"kubernetes-helm={HELM_VERSIONS[major]}"])


def kustomize_folder() -> Path:
    return install(f"kustomize-{KUSTOMIZE_VERSION}", [f"kustomize={KUSTOMIZE_VERSION}"])
