"""Answers an AdmissionReview with a JSON patch."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...module_utils._base.data import Manifest, dig
from ...module_utils._base.errors import InputError
from ...module_utils._features.pod_metrics.pitfalls import pod_pitfalls
from ...module_utils._features.pod_metrics.rules import MetricsConfig, injected_for_writing

with suppress(ImportError):  # ansible-test imports each file without dependencies. `__main__` reports them.
    import jsonpatch

_ENVELOPE = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
_NESTED = ("metadata", "annotations", "spec", "containers", "env", "ports")
_ABSENT = object()
_NOT_JSON = "The body is not JSON, or is nested too deeply."


def answer(body: bytes, config: MetricsConfig | None) -> Manifest:
    """Allow the request, with a patch if it creates a pod and there is a config. A malformed one raises InputError."""
    request = request_in(body)
    if _creates_pod(request) and not isinstance(request.get("object"), dict):
        raise InputError("request.object is not a pod.")
    try:
        return response_to(request, **(_changes(request["object"], config) if config and _creates_pod(request) else {}))
    except (ValueError, RecursionError):
        raise InputError(_NOT_JSON) from None


def request_in(body: bytes) -> Manifest:
    try:
        review = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError(_NOT_JSON) from None
    if any(dig(review, key) != value for key, value in _ENVELOPE.items()):
        raise InputError("The body is not an AdmissionReview of admission.k8s.io/v1.")
    uid = dig(review, "request", "uid")
    if not uid or not isinstance(uid, str):
        raise InputError("request.uid is missing.")
    request: Manifest = review["request"]
    return request


def response_to(request: Manifest, **fields: Any) -> Manifest:
    return {**_ENVELOPE, "response": {"uid": request["uid"], "allowed": True, **fields}}


def _changes(pod: Manifest, config: MetricsConfig) -> Manifest:
    patch = list(_operations(pod, injected_for_writing(pod, config)))
    if not patch:
        return {}
    changes: Manifest = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
    warnings = list(pod_pitfalls(pod, config))
    return {**changes, "warnings": warnings} if warnings else changes


def _creates_pod(request: Manifest) -> bool:
    """Whether the request creates a pod.

    An existing pod's env and ports are immutable, so no other request is patched.
    """
    kind = dig(request, "kind", "kind") or dig(request, "object", "kind", default="Pod")
    return bool(kind == "Pod" and request.get("operation", "CREATE") == "CREATE" and not request.get("subResource"))


def _operations(before: Any, after: Any, path: str = "") -> Iterator[Manifest]:
    """Yield the JSON patch operations that turn `before` into `after`.

    Diffing a whole pod takes milliseconds. The rule shares the parts that it did not touch, so those are skipped by
    identity.
    """
    if before is after:
        return
    if isinstance(before, list):
        # The rule edits items where they are, and appends.
        for index, item in enumerate(after):
            if index < len(before):
                yield from _operations(before[index], item, f"{path}/{index}")
            else:
                yield {"op": "add", "path": f"{path}/-", "value": item}
        return
    touched = [key for key in {**before, **after} if before.get(key, _ABSENT) is not after.get(key, _ABSENT)]
    nested = [key for key in touched if key in _NESTED and before.get(key) is not None]
    for key in nested:
        yield from _operations(before[key], after[key], f"{path}/{key}")
    old, new = ({key: side[key] for key in touched if key in side and key not in nested} for side in (before, after))
    for operation in jsonpatch.make_patch(old, new).patch if old != new else []:
        yield {**operation, **{key: path + operation[key] for key in ("path", "from") if key in operation}}
