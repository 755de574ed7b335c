"""What one run of a controller works with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.data import Manifest
from .._base.quick_dataclass import dataclass
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError
from .._cluster.scope import scopes_of
from .._engine import Engine, Options, Report
from .index import Index, Query

if TYPE_CHECKING:
    from .._base.documents import ReadFile
    from .._base.memo import Memo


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
    memo: Memo | None = None  # The daemon gives this too. It lasts as long as the controller's settings do.
    extra_results: dict[str, Any] = field(default_factory=dict)  # They are returned even if the controller raises.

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

    def index(self, queries: Mapping[str, Query] | None = None) -> Index:
        """Return a new index of the controller's namespaces, which reports each list that fails."""
        return Index(self.cluster, self.namespaces, queries, self.report_unlisted, self.dry_run)

    def report_unlisted(self, resource: Resource, scope: str | None, error: ApiError) -> None:
        """The row is named `*`."""
        self.report.failed(all_objects(resource.api_version, resource.kind, scope), error)


def all_objects(api_version: str, kind: str, namespace: str | None) -> Manifest:
    """Return what stands for every object of a kind in a report."""
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": "*"}}
