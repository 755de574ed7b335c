"""The whole list of generated files."""

from __future__ import annotations

from tools.generate import plugin_files, rbac, reference, roles


def generated_files() -> dict[str, str]:
    """Return each file's text by its path in the checkout."""
    return {**plugin_files.files(), **roles.files(), **rbac.files(), **reference.files()}
