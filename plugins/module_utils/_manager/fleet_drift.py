"""The check-mode runs on several clusters as one Markdown report."""

from __future__ import annotations

from collections.abc import Sequence

from .drift import Scope, findings, why_nothing_was_checked, with_left_behind
from .fleet import ClusterRun
from .markdown import escaped, fenced


def problems(cluster: ClusterRun) -> list[str]:
    """Return why the playbook drift fails for this cluster, if it does."""
    found = list(cluster.failures)
    if not found and (reason := why_nothing_was_checked(cluster.results, _scope(cluster))):
        found.append(f"Nothing was checked. {reason}")
    if drifted := _drifted(cluster):
        found.append(f"Drift in: {', '.join(drifted)}. The report has the objects and their diffs.")
    return found


def markdown(clusters: Sequence[ClusterRun]) -> str:
    """Every cluster is named at the top, since the copy for the calling job may be cut short."""
    groups = {
        "Drift in": [cluster.name for cluster in clusters if _drifted(cluster)],
        "Could not be checked in full": [cluster.name for cluster in clusters if _is_unchecked(cluster)],
        "Objects have outlived their source in": [each.name for each in clusters if with_left_behind(each.results)],
        "Nothing has drifted in": [
            each.name for each in clusters if not (problems(each) or with_left_behind(each.results))
        ],
    }
    lines = ["# Drift report", ""]
    lines += [f"- {verdict}: {escaped(', '.join(names))}." for verdict, names in groups.items() if names]
    for cluster in sorted(clusters, key=lambda cluster: not problems(cluster)):
        lines += ["", f"## {escaped(cluster.name)}", "", *_section(cluster)]
    return "\n".join(lines) + "\n"


def _section(cluster: ClusterRun) -> list[str]:
    if cluster.failures and not any(cluster.results.values()):
        return ["It could not be checked:", "", *fenced("text", "\n".join(cluster.failures))]
    stop = ["The run was stopped:", "", *fenced("text", cluster.error), ""] if cluster.error else []
    return [*stop, *findings(cluster.results, _scope(cluster), "###")]


def _drifted(cluster: ClusterRun) -> list[str]:
    return [name for name, result in cluster.results.items() if result.get("changed")]


def _is_unchecked(cluster: ClusterRun) -> bool:
    return bool(cluster.failures or why_nothing_was_checked(cluster.results, _scope(cluster)))


def _scope(cluster: ClusterRun) -> Scope:
    return Scope(cluster.namespaces, cluster.missing_namespaces, cluster.notes)
