"""A parent outside `trusted_namespaces` is confined to its own. That is someone's decision, and never a default."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.data import some_of
from .scope import Scope


def settle_confinement(parent: Scope, selected_objects: Sequence[Scope]) -> None:
    """Fail the parent if it would lose something while the option is unset. Otherwise say what it leaves out."""
    namespace = parent.kube_object.namespace
    if parent.run.settings.trusted_namespaces is None:
        lost = [*parent.beyond_trust, *(each.kube_object for each in selected_objects if each.lacks_trust)]
        if lost:
            parent.lacks_trust = True
            parent.refuse(
                f"would lose {some_of(list(map(str, dict.fromkeys(lost))))} by being confined to its namespace. Set "
                f"trusted_namespaces: with {namespace} in it to allow that, or to an empty list to confine the parent."
            )
        return
    # Its author may not be allowed to know the names.
    for kind in dict.fromkeys(each.kind for each in parent.beyond_trust):
        parent.note(f"It selects no {kind} of other namespaces, because {namespace} is not among trusted_namespaces.")
