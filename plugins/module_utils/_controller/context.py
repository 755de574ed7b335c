"""What one run of a controller works with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._base.data import Manifest, is_terminating
from .._base.documents import ReadFile
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._cluster.scope import Listing, list_in, scopes_of
from .._engine import Engine, Options, Report, SkipReason


@dataclass(frozen=True)
class Context:
    """`connect` returns the same client each time. It is first called when the controller needs the cluster."""

    connect: Callable[[], Cluster]
    report: Report
    dry_run: bool
    namespaces: Sequence[str]
    read_file: ReadFile = Path.read_bytes
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)  # for the programs that a controller starts
    # The daemon gives this. A controller then waits for nothing, and calls it if work is left for a later run.
    run_again: Callable[[], None] | None = None

    @property
    def cluster(self) -> Cluster:
        return self.connect()

    @property
    def scopes(self) -> list[str | None]:
        return scopes_of(self.namespaces)

    def engine(self, field_manager: str) -> Engine:
        """Return an engine for objects that are wholly the controller's, so that others' additions are removed."""
        options = Options(field_manager, self.dry_run, replace=True, namespaces=self.namespaces)
        return Engine(self.cluster, options, self.report)

    def list(self, resource: Resource, selector: str = "", scopes: Sequence[str | None] | None = None) -> Listing:
        """List a kind in the controller's namespaces. One that cannot be listed is reported, as a row named `*`."""
        listing = list_in(self.cluster, resource, self.scopes if scopes is None else scopes, selector)
        for scope, error in listing.failures.items():
            self.report.failed(all_objects(resource.api_version, resource.kind, scope), error)
        return listing

    def edit(
        self,
        resource: Resource,
        listed: Manifest,
        patch_for: Callable[[Manifest], Sequence[Manifest] | SkipReason],
        field_manager: str,
        selector: str = "",
    ) -> Manifest | None:
        """Send the JSON patch that `patch_for` gives for the live object, and report the outcome, a failure too.

        Return the object as it then is, or None if it is gone or the patch failed.

        After a conflict the object is read again through `selector`, since the other write may have been to its labels.
        """

        def change(live: Manifest) -> Sequence[Manifest] | SkipReason:
            return [] if is_terminating(live) else patch_for(live)

        return self.engine(field_manager).edit(resource, listed, change, selector=selector).live


def all_objects(api_version: str, kind: str, namespace: str | None) -> Manifest:
    """Return what stands for every object of a kind in a report."""
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": "*"}}
