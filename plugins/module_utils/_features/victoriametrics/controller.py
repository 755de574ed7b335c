"""Keeps VictoriaMetrics objects in step with Prometheus objects, kind by kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from functools import partial
from typing import Any

from ..._base.data import Manifest, is_terminating
from ..._base.label_selectors import parse_selector
from ..._base.quick_dataclass import dataclass
from ..._cluster.discovery import Resource
from ..._cluster.errors import KindNotServed
from ..._controller.context import Context, all_objects
from ..._controller.controller import Arguments, Controller, Permission
from ..._controller.sync import (
    Desired,
    Generator,
    Mark,
    Output,
    Synced,
    key_of,
    plan_sync,
    prune_planned,
    remove_outputs,
)
from .other_converter import without_new_targets
from .policies import FIELD_MANAGER, MARK, ConvertedPolicy, TargetGuard, is_ours, marked
from .rules import KINDS, SOURCE_GROUP, TARGET_VERSION, Conversion, Settings, convert

_NOT_SERVED = "Its CRD is not installed, so this kind was neither converted nor pruned. Leave it out of kinds."


@dataclass(frozen=True)
class ConverterSettings:
    namespaces: Sequence[str]
    kinds: Sequence[str]
    conversion: Settings
    adopt: bool
    prune: bool
    is_present: bool
    skips_without_crds: bool


def parse(arguments: Arguments) -> ConverterSettings:
    return ConverterSettings(
        namespaces=arguments.namespaces(),
        kinds=list(dict.fromkeys(arguments["kinds"] or KINDS)),
        conversion=Settings.parse(arguments.values),
        adopt=arguments["adopt"],
        prune=arguments["prune"],
        is_present=arguments["state"] == "present",
        skips_without_crds=arguments["missing_crds"] == "skip",
    )


def run(context: Context, settings: ConverterSettings) -> dict[str, Any]:
    converter = _Converter(context, settings)
    if settings.skips_without_crds:
        converter.raise_unless_crds_are_served()
    if settings.is_present:
        converter.converge()
    else:
        served = [(resource, _mark(kind)) for kind in settings.kinds if (resource := converter.targets_of(kind))]
        remove_outputs(context, served, FIELD_MANAGER)
    return {"dropped": converter.losses}


@dataclass
class _Converter:
    """`losses` gathers a row for each source that has a field dropped."""

    context: Context
    settings: ConverterSettings
    losses: list[Manifest] = field(default_factory=list)
    _lossy: list[tuple[Manifest, Conversion]] = field(default_factory=list)

    def converge(self) -> None:
        context, settings = self.context, self.settings
        generators = self.generators()
        synced = plan_sync(context, generators, settings.prune)
        self._note_interests(generators, synced)
        wanted = synced.wanted if settings.namespaces else without_new_targets(synced.wanted, context.report)
        converted = {(target.resource.kind, key_of(target.manifest)) for target in wanted}
        for source, conversion in self._lossy:
            if (conversion.target["kind"], key_of(source)) in converted:
                context.report.warn(conversion.warning, source)
                self.losses.append(conversion.loss)
        context.engine(FIELD_MANAGER).apply(wanted)
        prune_planned(context, synced, FIELD_MANAGER)

    def _note_interests(self, generators: Sequence[Generator], synced: Synced) -> None:
        """Someone else's object matters only if it has a source's name."""
        cluster = self.context.cluster
        for resource in filter(None, (generator.output for generator in generators)):
            listed = (live for live in synced.listed if live["kind"] == resource.kind)
            cluster.note_selection(resource, None, parse_selector(MARK), listed)
        for target in synced.wanted:
            cluster.note_interest(target.resource, target.namespace, target.name)

    def raise_unless_crds_are_served(self) -> None:
        """Raise KindNotServed if the cluster plainly has no use for a conversion."""
        kinds = self.settings.kinds
        if not any(map(self.targets_of, kinds)):
            raise KindNotServed(TARGET_VERSION, KINDS[kinds[0]].target)
        if self.settings.is_present and not any(map(self.sources_of, kinds)):
            raise KindNotServed(KINDS[kinds[0]].api_version, kinds[0])

    def generators(self) -> list[Generator]:
        generators = []
        for kind in self.settings.kinds:
            if sources := self.sources_of(kind):
                generators.append(Generator(sources, self.targets_of(kind), _mark(kind), self._render, _own_name))
            else:
                subject = all_objects(KINDS[kind].api_version, kind, None)
                self.context.report.skipped(subject, KindNotServed.reason, _NOT_SERVED)
        return generators

    def sources_of(self, kind: str) -> Resource | None:
        return self.context.cluster.discovery.find(KINDS[kind].api_version, kind)

    def targets_of(self, kind: str) -> Resource | None:
        return self.context.cluster.discovery.find(TARGET_VERSION, KINDS[kind].target)

    def _render(self, source: Manifest) -> Desired:
        kind = source["kind"]
        if is_terminating(source):
            # A source that is being deleted is not gone yet, and a new target that it owned would only hold it up.
            return Desired(is_complete=False)
        if self.targets_of(kind) is None:
            raise KindNotServed(TARGET_VERSION, KINDS[kind].target)
        conversion = convert(source, self.settings.conversion)
        if conversion.dropped:
            self._lossy.append((source, conversion))
        manifest = marked(conversion.target, kind)
        return Desired([Output(manifest, ConvertedPolicy(kind, self.settings.adopt, manifest))])


def _mark(kind: str) -> Mark:
    return Mark(MARK, partial(is_ours, kind=kind), TargetGuard(kind))


def _own_name(source: Manifest) -> list[str]:
    return [source["metadata"]["name"]]


_SOURCES = [f"{kind.lower()}s" for kind in KINDS]
CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        Permission(SOURCE_GROUP, _SOURCES, ["list"]),
        Permission(
            TARGET_VERSION.partition("/")[0],
            [f"{each.target.lower()}s" for each in KINDS.values()],
            ["get", "list", "create", "patch", "delete"],
        ),
    ],
)
