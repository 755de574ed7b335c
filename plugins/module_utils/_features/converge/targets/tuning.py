"""Turns a task's documents into targets, with what its rules and Helm's annotations say about each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...._base.data import Manifest, dig
from ...._base.documents import Document
from ...._base.kinds import group_kind
from ...._base.reasons import Reason
from ...._cluster.client import Cluster
from ...._cluster.errors import ApiError
from ...._engine import Identity, Report, Target
from .helm_annotations import events_of, is_skipped_hook
from .rules import Rules, is_skipped, with_annotated_phase


def without_skipped_hooks(documents: Sequence[Document], report: Report) -> list[Document]:
    """Such a hook often has a generated name, or a kind that is not served, so it goes before anything is checked."""
    kept = []
    for document in documents:
        manifest = document.manifest
        if not is_skipped_hook(manifest):
            kept.append(document)
            continue
        metadata = manifest["metadata"]
        named = {
            "name": str(metadata.get("name") or metadata.get("generateName")),
            "namespace": metadata.get("namespace"),
        }
        why = f"It is a Helm hook for {', '.join(sorted(events_of(manifest)))}, and is never applied."
        report.skipped(
            {"apiVersion": manifest.get("apiVersion"), "kind": manifest.get("kind"), "metadata": named},
            Reason.HELM_HOOK,
            why,
            warn=False,
        )
    return kept


def without_skipped(
    cluster: Cluster,
    documents: Sequence[Document],
    rules: Rules,
    default_namespace: str | None,
    report: Report,
) -> tuple[list[Document], list[Document]]:
    """Return what the rules leave in and what they skip, whose kind need not be served. Warn of each unused rule."""
    if not rules:
        return list(documents), []
    kept: list[Document] = []
    skipped: list[Document] = []
    unused = {rule.option: None for rule in rules}
    for document in documents:
        namespace = _namespace_of(cluster, document.manifest, default_namespace)
        matching = rules.matching(document.manifest, namespace)
        for rule in matching:
            unused.pop(rule.option, None)
        (skipped if is_skipped(matching) else kept).append(document)
    for option in unused:
        report.warn(f"{option} matches no object of the input.")
    return kept, skipped


def possible_identities(documents: Iterable[Document], default_namespace: str | None) -> set[Identity]:
    """Return each object's identity as a namespaced and as a cluster-wide one, since its kind may not be served."""
    return {
        (*group_kind(each.manifest), str(namespace), str(dig(each.manifest, "metadata", "name")))
        for each in documents
        for namespace in (dig(each.manifest, "metadata", "namespace") or default_namespace, "")
    }


def tuned(target: Target, rules: Rules) -> Target:
    """The annotation comes first, and then the rules in their order."""
    matching = rules.matching(target.manifest, target.namespace)
    target = with_annotated_phase(target)
    for rule in matching:
        target = rule.applied_to(target)
    return replace(target, overrides={"wait": True, **target.overrides}) if target.wait_for else target


def _namespace_of(cluster: Cluster, manifest: Manifest, default: str | None) -> str | None:
    try:
        resource = cluster.discovery.find(manifest["apiVersion"], manifest["kind"])
    except ApiError:
        resource = None
    is_namespaced = resource is None or resource.namespaced
    return (manifest["metadata"].get("namespace") or default) if is_namespaced else None
