"""Where an agent's roles let it discover. A job that asks for more would find nothing, and say so only in a log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...._base.data import Manifest, dig
from ..core.scope import Scope


@dataclass(frozen=True)
class Reach:
    """By default it is the whole cluster."""

    own: str = ""
    served: Sequence[str] = ()
    is_trusted: bool = True

    @classmethod
    def of(cls, parent: Scope, spec: Manifest) -> Reach:
        """The rights of an account that the parent names are its author's business."""
        settings, own = parent.run.settings, parent.kube_object.namespace
        return cls() if spec.get("serviceAccountName") else cls(own, settings.namespaces, settings.trusts(own))

    def check(self, discovery: Any, scope: Scope, *steps: str | int, lead: str = "") -> None:
        """Judge one item of `kubernetes_sd_configs`. It may be a parent's own text, of any shape."""
        if not isinstance(discovery, dict) or discovery.get("api_server") or discovery.get("kubeconfig_file"):
            return
        names = dig(discovery, "namespaces", "names")
        names = [str(name) for name in names] if isinstance(names, list) else []
        if discovery.get("role") == "node":
            self.check_cluster_wide(f"{lead}discovers nodes", scope, *steps)
        elif dig(discovery, "attach_metadata", "node") or dig(discovery, "attach_metadata", "namespace"):
            self.check_cluster_wide(f"{lead}attaches the metadata of nodes or namespaces", scope, *steps)
        elif not names and not dig(discovery, "namespaces", "own_namespace"):
            self.check_cluster_wide(f"{lead}discovers in all namespaces", scope, *steps)
        elif unserved := [name for name in names if self.served and name not in self.served]:
            scope.refuse(f"{lead}discovers in {unserved[0]}, which the option namespaces does not list.", *steps)
        elif others := [name for name in names if name != self.own and not self.is_trusted]:
            self._refuse_untrusted(f"{lead}discovers in {others[0]}", scope, *steps)

    def check_cluster_wide(self, what: str, scope: Scope, *steps: str | int) -> None:
        if self.served:
            scope.refuse(f"{what}, and with the option namespaces the agent gets no ClusterRole.", *steps)
        elif not self.is_trusted:
            self._refuse_untrusted(what, scope, *steps)

    def _refuse_untrusted(self, what: str, scope: Scope, *steps: str | int) -> None:
        scope.lacks_trust = True
        scope.refuse(f"{what}, and the agent's namespace {self.own} is not among trusted_namespaces.", *steps)
