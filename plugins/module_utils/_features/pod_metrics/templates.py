"""Finds and replaces the pod template of a workload."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.data import Manifest, dig
from ..._base.errors import InputError

# Templates are found by path and not by kind, so that other projects' workloads are covered too.
_TEMPLATES = (("spec", "jobTemplate", "spec", "template"), ("spec", "template"), ("template",))


def template_path(manifest: Manifest) -> tuple[str, ...]:
    """Return the keys that lead to the pod template: none for a pod, or for a template by itself."""
    for path in _TEMPLATES:
        if isinstance(dig(manifest, *path), dict):
            return path
    if manifest.get("kind") not in (None, "", "Pod", "PodTemplateSpec"):
        raise InputError("it is no pod, and has no pod template at spec.template or spec.jobTemplate.spec.template.")
    return ()


def with_template(manifest: Manifest, path: Sequence[str], template: Manifest) -> Manifest:
    return {**manifest, path[0]: with_template(manifest[path[0]], path[1:], template)} if path else template
