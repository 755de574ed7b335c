"""What the rules need to know about the cluster. The defaults suit a run that has none."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...._base.data import Manifest

OPENSHIFT_KIND = ("security.openshift.io/v1", "SecurityContextConstraints")


@dataclass(frozen=True)
class Platform:
    """Each answer may cost a request, so it is asked for only when a parent depends on it."""

    # Given an API version and a kind.
    serves: Callable[[str, str], bool] = lambda api_version, kind: (api_version, kind) != OPENSHIFT_KIND
    # Whether a container's preStop hook can sleep, as it can from Kubernetes 1.30.
    has_sleep_action: Callable[[], bool] = lambda: True
    # The namespace and the name of the ServiceAccount that the run itself uses.
    own_account: Callable[[], tuple[str, str] | None] = lambda: None
    # Given a namespace and a program's selector labels, the containers that it runs now, by name.
    running: Callable[[str, Mapping[str, str]], Mapping[str, Manifest]] = lambda namespace, selector: {}
    # It is told of each selector that is put to a kind, with the one namespace in which that counts, or None.
    note_selection: Callable[[str, str | None, Manifest], None] = lambda kind, namespace, selector: None
    # Given a Secret's namespace and name, the ServiceAccount whose token it holds.
    token_account: Callable[[str, str], str | None] = lambda namespace, name: None
