"""Warnings about an input that is valid, but that would be reported as changed on every run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...._base import kinds
from ...._base.data import Manifest, describe, dig
from ...._engine import CREATE_ONLY, Identity, Options, Target, is_annotated, owner_identity

_REPLICAS = ("spec", "replicas")
_AUTOSCALERS = {("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject")}


def autoscaler_pitfalls(targets: Sequence[Target], options: Options) -> Iterator[tuple[str, Manifest]]:
    """Yield a warning for each workload whose replica count both the input and an autoscaler of the input set."""
    scalers = {_scaled_by(target): target for target in targets if target.kind in _AUTOSCALERS}
    for target in targets if scalers else ():
        if any(_covers_replicas(path) for path in target.options(options).ignore_fields):
            continue
        is_declared = dig(target.manifest, *_REPLICAS) is not None and not is_annotated(target.manifest, CREATE_ONLY)
        if is_declared and (scaler := scalers.get(target.identity)):
            warning = (
                f"It declares spec.replicas, which {describe(scaler.manifest)} also sets, so the two will take turns. "
                "Add spec.replicas to ignore_fields."
            )
            yield warning, target.manifest


def _scaled_by(autoscaler: Target) -> Identity:
    reference = dig(autoscaler.manifest, "spec", "scaleTargetRef")
    given = reference if isinstance(reference, dict) else {}
    return owner_identity({"apiVersion": "apps/v1", "kind": "Deployment", **given}, autoscaler.namespace)


def _covers_replicas(path: kinds.Path) -> bool:
    return len(path) <= len(_REPLICAS) and all(step in ("*", name) for step, name in zip(path, _REPLICAS))
