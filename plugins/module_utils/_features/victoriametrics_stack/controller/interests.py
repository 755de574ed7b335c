"""Tells the daemon which selectable objects a run depends on, so that a change of any other starts no run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...._base.data import Manifest
from ...._base.label_selectors import Requirement, parse_selector
from ...._cluster.client import Cluster
from ..core.platform import Platform
from .kinds import CHILD_LABEL, selected_kinds
from .source import ClusterSource


def noting_selections(cluster: Cluster, source: ClusterSource, parent_kinds: Collection[str]) -> Platform:
    """Return the platform to render with. Self-scrapes matter whether or not a parent selects them."""

    def note(kind: str, namespace: str | None, selector: Sequence[Requirement]) -> None:
        if resource := source.resource_of(kind):
            cluster.note_selection(resource, namespace, selector, (each.manifest for each in source.listed(kind)))

    for kind in selected_kinds(parent_kinds):
        note(kind, None, parse_selector(CHILD_LABEL))
    return replace(
        source.platform,
        note_selection=lambda kind, namespace, selector: note(kind, namespace, _requirements(selector)),
    )


def _requirements(selector: Manifest) -> list[Requirement]:
    labels = [Requirement(key, "In", (value,)) for key, value in selector.get("matchLabels", {}).items()]
    terms = selector.get("matchExpressions", ())
    return [*labels, *(Requirement(term["key"], term["operator"], tuple(term["values"])) for term in terms)]
