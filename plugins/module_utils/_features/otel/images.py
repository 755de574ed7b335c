"""Applies collectors, each with an image on which it starts.

The operator's own default image lacks two of our processors. Only a pod shows which image the operator uses, and it
injects a pod only for a collector that exists.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from ..._base.data import Manifest, annotations_of, dig, is_terminating, with_annotations
from ..._base.fields import fieldsets
from ..._base.fields.managed_fields import Ownership
from ..._cluster.client import Write
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..._controller.context import Context
from ..._engine import Engine, Identity, Options, Outcome, Target
from ..kserve.pods import containers_of, trial_container, trial_pod
from .pitfalls import INJECT_ANNOTATION
from .policies import FIELD_MANAGER

SIDECAR = "otc-container"
REPLACED_IMAGE = "steadystate.k8s/replaced-image"
_CORE = "/opentelemetry-collector"
_IMAGE = ("spec", "image")
_MOST_NAMESPACES = 3  # in which a dry-run pod is tried
_PAUSES = (0.1, 0.2, 0.4, 0.8)  # for the operator's cache to learn of a new collector


def is_core(image: str) -> bool:
    return _repository_and_tag(image)[0].endswith(_CORE)


def k8s_distribution(core: str) -> str | None:
    """Return the same version of the distribution for Kubernetes, or None if the image has only a digest."""
    repository, tag = _repository_and_tag(core)
    if not tag and "@" in core:
        return None
    return f"{repository}-k8s:{tag}" if tag else f"{repository}-k8s"


def sidecar_of(pod: Manifest) -> Manifest | None:
    return next((container for container in containers_of(pod) if container["name"] == SIDECAR), None)


def image_after(target: Target) -> str | None:
    """Return the image that a collector has once `Collectors.apply` has written this target."""
    image: str | None = dig(target.live if _IMAGE in target.ignore_fields else target.manifest, *_IMAGE)
    return image


class Collectors:
    def __init__(self, context: Context, image: str | None) -> None:
        self._context = context
        self._image = image
        self._engine = context.engine(FIELD_MANAGER)

    def apply(self, targets: Sequence[Target]) -> dict[Identity, Target]:
        """Apply targets that have been read. Return the collectors that are in place, each as it was applied."""
        targets = [self._with_known_image(target) for target in targets]
        undecided = [target for target in targets if _gets_default(target)]
        witnesses = [target for target in undecided if _shows_default(target.live)]
        if witnesses or not undecided or self._context.dry_run:
            return self._apply_with_default(targets, self._default_image(witnesses))
        tried = set()
        for target in undecided:
            tried.add(target.identity)
            first, outcome, default = self._apply_first(target)
            if not (outcome.error or outcome.skip_reason):
                rest = [each for each in targets if each.identity not in tried]
                return {first.identity: first, **self._apply_with_default(rest, default)}
        return self._apply_with_default([each for each in targets if each.identity not in tried], None)

    def _with_known_image(self, target: Target) -> Target:
        if self._image:
            return _with_image(target, self._image)
        live = target.live or {}
        if not _is_image_ours(live):
            return replace(target, ignore_fields=[_IMAGE])
        if core := annotations_of(live).get(REPLACED_IMAGE):
            return _replacing(target, core)
        return target

    def _apply_with_default(self, targets: Sequence[Target], default: str | None) -> dict[Identity, Target]:
        if default and is_core(default):
            targets = [_replacing(target, default) if _gets_default(target) else target for target in targets]
        outcomes = self._engine.apply(targets)
        left_out = {each.target.identity for each in outcomes.eventful if each.error or each.skip_reason}
        return {target.identity: target for target in targets if target.identity not in left_out}

    def _apply_first(self, target: Target) -> tuple[Target, Outcome, str | None]:
        """Write one collector so as to learn the default image from it. Its two writes are reported as one."""
        context = self._context
        engine = Engine(context.cluster, Options(FIELD_MANAGER, replace=True, namespaces=context.namespaces))
        outcome = engine.apply([target], keep=True).of(target)
        default = None
        if outcome.live and not (outcome.error or outcome.skip_reason):
            # The operator's webhook fills this field in. Without the operator there is nothing to wait for.
            default = self._default_image([target], _PAUSES if dig(outcome.live, "spec", "upgradeStrategy") else ())
        if default and is_core(default):
            target = _replacing(target.with_live(outcome.live), default)
            second = engine.apply([target]).of(target)
            outcome = outcome._replace(after=second.after or outcome.after, error=second.error)
        context.report.record(outcome)
        return target, outcome, default

    def _default_image(self, witnesses: Sequence[Target], pauses: Sequence[float] = ()) -> str | None:
        """Return the image that the operator injects for a collector that names none, if that can be seen."""
        by_namespace = {target.namespace: target for target in witnesses}
        refusal = None
        for target in list(by_namespace.values())[:_MOST_NAMESPACES]:
            try:
                image = self._injected_image(target, pauses)
            except ApiError as error:
                if error.code == 401:
                    raise
                refusal = error
                continue
            if image and is_core(image) and not k8s_distribution(image):
                self._context.report.warn(
                    f"The OpenTelemetry operator injects {image}, on which the collectors do not start, and whose "
                    "version is not known. Set image to one of the distribution -k8s or -contrib."
                )
            return image
        if refusal:
            self._context.report.warn(
                "A dry-run pod was refused, so it is not known whether the collectors start on the OpenTelemetry "
                f"operator's default image. Set image, or allow the pod: {refusal}"
            )
        return None

    def _injected_image(self, collector: Target, pauses: Sequence[float]) -> str | None:
        pod = trial_pod({}, {INJECT_ANNOTATION: collector.name}, trial_container("model"))
        pod["metadata"]["namespace"] = collector.namespace
        for pause in (0, *pauses):
            time.sleep(pause)
            admitted = self._context.cluster.create(PODS, pod, Write(FIELD_MANAGER, True, lambda warning: None))
            if sidecar := sidecar_of(admitted):
                return str(sidecar["image"])
        return None


def _gets_default(target: Target) -> bool:
    return not image_after(target) and not (target.live and target.policy.skip_reason(target.live))


def _shows_default(live: Manifest | None) -> bool:
    return live is not None and not is_terminating(live) and not dig(live, *_IMAGE)


def _is_image_ours(live: Manifest) -> bool:
    if not dig(live, *_IMAGE):
        return False
    owners = Ownership.of(live, FIELD_MANAGER)
    return fieldsets.has(owners.ours, _IMAGE) and not fieldsets.has(owners.others, _IMAGE)


def _with_image(target: Target, image: str) -> Target:
    manifest = {**target.manifest, "spec": {**target.manifest["spec"], "image": image}}
    return replace(target, manifest=manifest, ignore_fields=())


def _replacing(target: Target, core: str) -> Target:
    if not (image := k8s_distribution(core)):
        return target
    return _with_image(replace(target, manifest=with_annotations(target.manifest, {REPLACED_IMAGE: core})), image)


def _repository_and_tag(image: str) -> tuple[str, str]:
    name = image.partition("@")[0]
    repository, colon, tag = name.rpartition(":")
    return (repository, tag) if colon and "/" not in tag else (name, "")
