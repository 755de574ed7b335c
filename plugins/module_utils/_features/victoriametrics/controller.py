"""Keeps VictoriaMetrics objects in step with Prometheus objects, kind by kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Dict, Tuple

from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError, KindNotServed
from ..._converge.engine import Engine
from ..._converge.model import Options, Target
from ..._converge.report.report import Report
from ..._data import Manifest, is_terminating
from ..._errors import InputError
from .policies import FIELD_MANAGER, MARK, ConvertedPolicy, TargetGuard, is_ours, marked
from .rules import KINDS, TARGET_VERSION, Settings, convert

_Listing = Dict[Tuple[str, str], Manifest]  # by namespace and name


@dataclass
class Conversions:
    """One run. `losses` gathers a row for each source that has a field dropped."""

    cluster: Cluster
    namespaces: Sequence[str]
    kinds: Sequence[str]
    report: Report
    dry_run: bool
    losses: list[Manifest] = field(default_factory=list)

    def require_crds(self, of_sources: bool) -> None:
        """Raise KindNotServed if the cluster plainly has no use for a conversion."""
        first = KINDS[self.kinds[0]]
        if not any(map(self._targets_of, self.kinds)):
            raise KindNotServed(TARGET_VERSION, first.target)
        if of_sources and not any(map(self._sources_of, self.kinds)):
            raise KindNotServed(first.api_version, self.kinds[0])

    def converge(self, settings: Settings, adopt: bool, prune: bool) -> None:
        wanted: list[Target] = []
        orphans: list[Target] = []
        for kind in self.kinds:
            source_resource, resource = self._sources_of(kind), self._targets_of(kind)
            if source_resource is None:
                why = "Its CRD is not installed, so this kind was neither converted nor pruned. Leave it out of kinds."
                self.report.skipped(_all(KINDS[kind].api_version, kind, None), KindNotServed.reason, why)
                continue
            for namespace in self._scopes:
                if (listed := self._read(source_resource, resource, namespace, prune)) is None:
                    continue
                sources, live = listed
                # A source that is being deleted is neither there nor gone: a new target would only hold it up.
                for source in (source for source in sources.values() if not is_terminating(source)):
                    wanted += self._target(source, resource, live.get(_key(source)), settings, adopt)
                if prune and resource:
                    gone = [found for key, found in live.items() if key not in sources and is_ours(found, kind)]
                    orphans += [Target(resource, found, found, TargetGuard(kind)) for found in gone]
        self._engine().apply(wanted)
        self._engine().prune(orphans)

    def remove(self) -> None:
        self._engine().delete(
            [
                Target(resource, found, found, TargetGuard(kind))
                for kind in self.kinds
                if (resource := self._targets_of(kind))
                for namespace in self._scopes
                for found in (self._list(resource, namespace, MARK) or {}).values()
                if is_ours(found, kind)
            ]
        )

    @property
    def _scopes(self) -> list[str | None]:
        return [*self.namespaces] or [None]

    def _engine(self) -> Engine:
        options = Options(FIELD_MANAGER, self.dry_run, replace=True, namespaces=self.namespaces)
        return Engine(self.cluster, options, self.report)

    def _sources_of(self, kind: str) -> Resource | None:
        return self.cluster.discovery.find(KINDS[kind].api_version, kind)

    def _targets_of(self, kind: str) -> Resource | None:
        return self.cluster.discovery.find(TARGET_VERSION, KINDS[kind].target)

    def _read(
        self, of_sources: Resource, of_targets: Resource | None, namespace: str | None, prune: bool
    ) -> tuple[_Listing, _Listing] | None:
        """Return the sources and the targets, or None if either list failed."""
        # To prune, targets first: one that is listed was made before the sources are, so a new source cannot look gone.
        live = self._list(of_targets, namespace) if of_targets and prune else {}
        sources = self._list(of_sources, namespace)
        if sources and of_targets and not prune:
            live = self._list(of_targets, namespace)
        return None if sources is None or live is None else (sources, live)

    def _list(self, resource: Resource, namespace: str | None, selector: str = "") -> _Listing | None:
        try:
            return {_key(found): found for found in self.cluster.list(resource, namespace, selector).items}
        except ApiError as error:
            if error.code == 401:
                raise
            self.report.failed(_all(resource.api_version, resource.kind, namespace), error)
            return None

    def _target(
        self, source: Manifest, resource: Resource | None, live: Manifest | None, settings: Settings, adopt: bool
    ) -> list[Target]:
        kind = source["kind"]
        try:
            if resource is None:
                raise KindNotServed(TARGET_VERSION, KINDS[kind].target)
            conversion = convert(source, settings)
        except (InputError, KindNotServed) as error:
            self.report.failed(source, error)
            return []
        if conversion.dropped:
            self.report.warn(conversion.warning, source)
            self.losses.append(conversion.loss)
        manifest = marked(conversion.target, kind)
        return [Target(resource, manifest, live, ConvertedPolicy(kind, adopt, manifest))]


def _key(manifest: Manifest) -> tuple[str, str]:
    return manifest["metadata"]["namespace"], manifest["metadata"]["name"]


def _all(api_version: str, kind: str, namespace: str | None) -> Manifest:
    """Stand for every object of a kind in a report."""
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": "*"}}
