"""What diffs and messages hide, and what they unpack."""

from __future__ import annotations

import base64
import re
import zlib

from ...._base.data import Manifest, dig, plain
from ...._base.masking import MASK

_MOST_BYTES = 64 * 2**20
# Each pattern's group is what stays. The programs take some values of Secrets only as flags, and a parent or a rule may
# have a credential written into it.
_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(-[\w.-]{0,64}(?:username|clientID|password|token|secret|secretKey|accessKey|authKey|headers|license)=).*",
        r"([?&]authKey=|authKey:\n *- ).*",
        r"(://)[^/@\s]+(?=@)",
        r'("[\w-]{0,64}(?:authorization|token|key|secret|cookie)[\w-]{0,64} ?:)[^"\n]+',
    )
]


def masked(text: str) -> str:
    for pattern in _CREDENTIALS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def unpacked(encoded: str) -> bytes | None:
    """Return the text of a compressed key of a Secret or ConfigMap, or None if it is anything else."""
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(base64.b64decode(encoded), _MOST_BYTES)
    except (ValueError, zlib.error):
        return None
    return text if stream.eof else None


def readable(manifest: Manifest) -> Manifest:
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
        for index, flag in enumerate(container.get("args", ())):
            if found := _CREDENTIALS[0].match(flag):
                container["args"][index] = found[1] + MASK
    return shown
