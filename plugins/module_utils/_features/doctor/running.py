"""Checks that a pod has the sidecar, and that it runs, with the collector's present config."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..._base.data import Manifest, dig
from ..._base.errors import InputError
from ..otel.images import SIDECAR, is_core, sidecar_of
from .drift import running_config, stale_fields
from .findings import Fault

_NOT_IN_CORE = ("resourcedetection", "transform")
_STARTING = ("ContainerCreating", "PodInitializing")


def sidecar_faults(pod: Manifest, collector: Manifest | None, deployment: str) -> Iterator[Fault]:
    restart = (
        f"Restart the pods (kubectl rollout restart deployment/{deployment}): "
        "a sidecar is added only when a pod is created."
    )
    sidecar = sidecar_of(pod)
    if sidecar is None:
        yield Fault(
            "pod-no-sidecar",
            f"The pods have no container {SIDECAR}, so nothing collects their metrics.",
            f"Mend the faults above, if any, and see that the OpenTelemetry operator runs. {restart}",
        )
        return
    config = dig(collector, "spec", "config")
    with suppress(InputError):  # It is reported below, as a stale config.
        config = running_config(sidecar) or config
    yield from _lacking_processors(sidecar.get("image", ""), config)
    if trouble := _trouble_of(pod):
        yield Fault(
            "sidecar-crashes",
            f"The container {SIDECAR} does not run ({trouble}). As an init container, it also holds up the pod.",
            f"Mend the faults above, if any. Otherwise read kubectl describe pod, and kubectl logs -c {SIDECAR}.",
        )
    if collector and (stale := stale_fields(sidecar, collector)):
        name = collector["metadata"]["name"]
        yield Fault("pod-stale-sidecar", f"The sidecar's config differs from the collector {name}: {stale}.", restart)


def image_faults(collector: Manifest | None) -> Iterator[Fault]:
    """Judge the image that new pods would get, where there is no pod to look at."""
    return _lacking_processors(dig(collector, "spec", "image", default=""), dig(collector, "spec", "config"))


def _lacking_processors(image: str, config: Any) -> Iterator[Fault]:
    processors = dig(config, "processors")
    used = {str(name).partition("/")[0] for name in processors} if isinstance(processors, dict) else set()
    if is_core(image) and (lacking := [name for name in _NOT_IN_CORE if name in used]):
        yield Fault(
            "image-lacks-processor",
            f"The sidecar's image {image} is the core distribution, which lacks {' and '.join(lacking)}.",
            "Give the collector an image of the distribution -k8s or -contrib, by the option image of otel_collector "
            "or as the operator's default. Then restart the pods.",
        )


def _trouble_of(pod: Manifest) -> str:
    """Return why the sidecar does not run. One that has restarted, and runs now, has no trouble."""
    for field in ("containerStatuses", "initContainerStatuses"):
        for status in dig(pod, "status", field, default=[]):
            if status["name"] != SIDECAR:
                continue
            if code := dig(status, "state", "terminated", "exitCode"):
                return f"exit code {code}"
            if (reason := dig(status, "state", "waiting", "reason")) not in (None, *_STARTING):
                return str(reason)
    return ""
