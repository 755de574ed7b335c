"""What diffs and messages hide, and what they unpack."""

from __future__ import annotations

import base64
import zlib

from ...._base.data import Manifest, dig, plain
from ...._base.masking import Masking, masked_flag, without_credentials

_MOST_BYTES = 64 * 2**20


def unpacked(encoded: str) -> bytes | None:
    """Return the text of a compressed key of a Secret or ConfigMap, or None if it is anything else."""
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(base64.b64decode(encoded), _MOST_BYTES)
    except (ValueError, zlib.error):
        return None
    return text if stream.eof else None


def _for_diff(manifest: Manifest, other: Manifest | None, side: str) -> Manifest:
    """Show rule files as text, and hide flags while each is still one value. In a diff it may fill several lines."""
    if dig(manifest, "spec", "template", "spec", "containers"):
        return _with_masked_flags(manifest)
    if manifest.get("kind") != "ConfigMap" or not manifest.get("binaryData"):
        return manifest
    files = manifest["binaryData"].items()
    texts = {key: (unpacked(value) or value.encode()).decode(errors="replace") for key, value in files}
    return {**manifest, "binaryData": texts}


def _with_masked_flags(workload: Manifest) -> Manifest:
    shown: Manifest = plain(workload)
    pod = shown["spec"]["template"]["spec"]
    for container in (*pod["containers"], *pod.get("initContainers", ())):
        if "args" in container:
            container["args"] = [masked_flag(flag) for flag in container["args"]]
    return shown


MASKING = Masking(_for_diff, without_credentials)
