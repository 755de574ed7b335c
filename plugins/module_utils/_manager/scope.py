"""Finds settings that do not do what they seem to: those of a controller that is off, and a scope that is too wide."""

from __future__ import annotations

from collections.abc import Sequence


def unused_settings_warning(controller: str, variables: Sequence[str]) -> str:
    return (
        f"The controller {controller} is off, so these settings have no effect: {', '.join(variables)}. "
        f"To run it, set {controller}_enabled=true, and leave it out of reconcile_disabled_controllers."
    )


def wider_scope_warning(variable: str, own: Sequence[str], common: Sequence[str]) -> str | None:
    """`own` is the controller's list of namespaces, and `common` is reconcile's. An empty list sets no limit."""
    outside = [name for name in own if name not in common]
    if not common or (own and not outside):
        return None
    problem = f"has {', '.join(outside)}" if own else "is empty"
    return (
        f"{variable} {problem}, so its controller also works outside reconcile_namespaces ({', '.join(common)}). "
        f"Remove {variable} from your settings to have it follow reconcile_namespaces."
    )
