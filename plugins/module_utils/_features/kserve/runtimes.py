"""Which runtime KServe chooses for a model that names none. KServe records its choice in the status only from 0.16."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..._base.data import Manifest, dig

_PROTOCOLS = ("v1", "v2", "grpc-v1", "grpc-v2")  # in the order that KServe prefers


class ShippedRuntime(NamedTuple):
    port: str
    formats: Sequence[str]
    protocols: Sequence[str]


# The other runtimes that KServe installs have their metrics on the default port.
SHIPPED_RUNTIMES = {
    "kserve-tritonserver": ShippedRuntime("8002", ("onnx", "tensorflow", "tensorrt", "triton"), ("v2", "grpc-v2")),
    "kserve-torchserve": ShippedRuntime("8082", ("pytorch",), ("v1", "v2", "grpc-v2")),
}


def model_format(predictor: Manifest) -> Any:
    return dig(predictor, "model", "modelFormat", "name")


def choose_runtime(predictor: Manifest, runtimes: Iterable[Manifest]) -> Manifest | None:
    """Return the best of those that support the model: by priority, then by protocol, then the newest, then by name."""
    supporting = [runtime for runtime in runtimes if _supports(runtime, predictor)]
    supporting.sort(key=lambda runtime: runtime["metadata"]["name"])
    supporting.sort(key=lambda runtime: runtime["metadata"]["creationTimestamp"], reverse=True)
    supporting.sort(key=lambda runtime: (-_priority(runtime, predictor), _protocol_rank(runtime)))
    return supporting[0] if supporting else None


def shipped_runtime_name(predictor: Manifest) -> str | None:
    """Return the one of SHIPPED_RUNTIMES that an unchanged installation chooses, if any."""
    for name, runtime in SHIPPED_RUNTIMES.items():
        if model_format(predictor) in runtime.formats and _protocol(predictor) in runtime.protocols:
            return name
    return None


def _supports(runtime: Manifest, predictor: Manifest) -> bool:
    if dig(runtime, "spec", "disabled") or dig(runtime, "spec", "multiModel"):
        return False
    if (dig(runtime, "spec", "workerSpec") is None) != (predictor.get("workerSpec") is None):
        return False
    protocols = dig(runtime, "spec", "protocolVersions")
    if protocols and _protocol(predictor) not in protocols:
        return False
    version = dig(predictor, "model", "modelFormat", "version")
    return any(
        entry.get("autoSelect") and version in (None, entry.get("version"))
        for entry in _format_entries(runtime, predictor)
    )


def _format_entries(runtime: Manifest, predictor: Manifest) -> list[Manifest]:
    entries = dig(runtime, "spec", "supportedModelFormats", default=[])
    return [entry for entry in entries if dig(entry, "name") == model_format(predictor)]


def _priority(runtime: Manifest, predictor: Manifest) -> int:
    """KServe reads the format's first entry, whatever its version. A priority that is set is at least 1."""
    return int(_format_entries(runtime, predictor)[0].get("priority") or 0)


def _protocol(predictor: Manifest) -> Any:
    return dig(predictor, "model", "protocolVersion", default="v2" if model_format(predictor) == "triton" else "v1")


def _protocol_rank(runtime: Manifest) -> int:
    protocols = dig(runtime, "spec", "protocolVersions", default=[])
    return next((rank for rank, protocol in enumerate(_PROTOCOLS) if protocol in protocols), len(_PROTOCOLS))
