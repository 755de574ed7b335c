"""The questions that the planner puts to the server. None of them writes."""

from __future__ import annotations

from dataclasses import replace

from ..._base.data import Manifest
from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..model import Options
from ..plans import whole_object_patch
from . import rejections
from .server_defaults import without_dry_run_cluster_ips
from .updates import Update


@dataclass(frozen=True)
class DryRuns:
    cluster: Cluster
    options: Options
    write: Write

    def apply(self, update: Update, body: Manifest) -> Manifest:
        try:
            return self.cluster.apply(update.target.resource, body, self.write, self.options.force_conflicts)
        except ApiError as error:
            # The real write comes after the takeover, so a conflict with a manager that we replace will not happen.
            if not error.field_conflicts or any(
                rejections.conflicting_manager(cause) not in update.adopted_managers for cause in error.field_conflicts
            ):
                raise
            return self.cluster.apply(update.target.resource, body, self.write)

    def replace(self, update: Update, whole: Manifest) -> Manifest:
        """Return the whole object after defaulting and admission. It goes as a patch, so `update` is not needed."""
        whole = without_dry_run_cluster_ips(whole, update.body, update.live)
        return self.patch(update, whole_object_patch(whole, update.live))

    def patch(self, update: Update, steps: list[Manifest]) -> Manifest:
        return self.cluster.patch(update.target.resource, update.live, steps, self.write)

    def create(self, update: Update, manifest: Manifest) -> Manifest:
        return self.cluster.create(update.target.resource, manifest, self.write)

    @property
    def quietly(self) -> DryRuns:
        """For a trial of our own, about which the server's warnings would only confuse."""
        return replace(self, write=replace(self.write, warn=lambda text: None))


def as_if_replaced(cluster: Cluster, resource: Resource, live: Manifest, whole: Manifest, manager: str) -> Manifest:
    """Return what the server would make of `whole`. The change is never made, so its warnings are dropped."""
    return cluster.patch(resource, live, whole_object_patch(whole, live), Write(manager, True, lambda text: None))
