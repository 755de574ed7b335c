"""Answers an AdmissionReview of a VictoriaMetrics object, by the rules of the stack."""

from __future__ import annotations

from ...module_utils._base.data import Manifest, dig, group_of
from ...module_utils._base.errors import InputError
from ...module_utils._base.reasons import Reason
from ...module_utils._features.victoriametrics_stack.core.objects import GROUP, Problem, as_plain
from ...module_utils._features.victoriametrics_stack.core.platform import Platform
from ...module_utils._features.victoriametrics_stack.core.scope import Run
from ...module_utils._features.victoriametrics_stack.stack import PARENTS, SELECTED_KINDS, problems_of
from .admission import request_in, response_to
from .live_parents import LiveParents

PATH = "/validate-victoriametrics"
_MOST_WARNINGS = 10


def answer(body: bytes, parents: LiveParents | None) -> Manifest:
    """With no `parents` the controller is off, and everything passes. A malformed request raises InputError."""
    request = request_in(body)
    if parents is None or not _sets_a_spec(request):
        return response_to(request)
    manifest = as_plain(request["object"])
    if isinstance(metadata := manifest.get("metadata"), dict) and not metadata.get("namespace"):
        metadata["namespace"] = request.get("namespace")
    problems, warnings = _judged(manifest, parents)
    if problems and parents.forget():  # A parent may have come, or got a newer image, a moment ago.
        problems, warnings = _judged(manifest, parents)
    extra: Manifest = {"warnings": warnings[:_MOST_WARNINGS]} if warnings else {}
    if not problems:
        return response_to(request, **extra)
    status = {"code": 422, "reason": Reason.INVALID.value, "message": " ".join(problem.msg for problem in problems)}
    return response_to(request, allowed=False, status=status, **extra)


def _judged(manifest: Manifest, parents: LiveParents) -> tuple[list[Problem], list[str]]:
    warnings: list[str] = []
    run = Run(None, parents.settings, warnings.append, platform=Platform(running=parents.running))
    return problems_of(manifest, run, parents.of(manifest["kind"])), list(dict.fromkeys(warnings))


def _sets_a_spec(request: Manifest) -> bool:
    """An object that is invalid already must still take a status, lose a finalizer, and be deleted."""
    if request.get("operation", "CREATE") not in ("CREATE", "UPDATE") or request.get("subResource"):
        return False
    manifest, old = request.get("object"), request.get("oldObject")
    if not isinstance(manifest, dict):
        raise InputError("request.object is not an object.")
    if group_of(manifest) != GROUP or str(manifest.get("kind")) not in (*PARENTS, *SELECTED_KINDS):
        return False
    is_unchanged = isinstance(old, dict) and old.get("spec") == manifest.get("spec")
    return not is_unchanged and not dig(manifest, "metadata", "deletionTimestamp")
