"""Keeps a run that was given no namespaces from converting what the operator's own converter was told to leave out."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.data import some_of
from ..._base.fields.managed_fields import Ownership, body_of, fields_in
from ..._base.reasons import Reason
from ..._engine import Report, Target

# The operator's field manager is named after its binary, which varies. So it is the tools of people that are listed.
_TOOLS_OF_PEOPLE = ("kubectl", "helm", "argocd")


def without_new_targets(wanted: Sequence[Target], report: Report) -> list[Target]:
    """Return what to apply. If another converter is at work, that is only what exists and is not its own."""
    theirs = {target.identity: target for target in wanted if _is_converted_by_another(target)}
    if not theirs:
        return list(wanted)
    namespaces = some_of(sorted({str(target.namespace) for target in theirs.values()}))
    report.warn(
        f"Another converter, such as the VictoriaMetrics operator's, has written targets in {namespaces}, so nothing "
        "new is converted. Set namespaces to where to convert, or switch that converter off and set adopt=true."
    )
    kept = []
    for target in wanted:
        if target.identity in theirs:
            report.skipped(target.manifest, Reason.NOT_OURS, "Another converter wrote it.", warn=False)
        elif target.live is None:
            why = "It was not made, since another converter is at work. Set namespaces or adopt."
            report.skipped(target.manifest, Reason.OPERATOR_RUNNING, why, warn=False)
        else:
            kept.append(target)
    return kept


def _is_converted_by_another(target: Target) -> bool:
    """Whether a program has written an object of someone else's under the name of a source."""
    skip_reason = target.policy.skip_reason(target.live) if target.live else None
    if not target.live or not skip_reason or skip_reason.reason != Reason.NOT_OURS:
        return False
    return any(
        entry.get("operation") == "Update"
        and not entry.get("manager", "").startswith(_TOOLS_OF_PEOPLE)
        and body_of(fields_in(entry))
        for entry in Ownership.of(target.live, "").entries
    )
