"""What diffs and messages hide, and what they unpack."""

from __future__ import annotations

import base64
import re
import zlib

from ...._converge.report.masking import MASK
from ...._data import Manifest

_MOST_BYTES = 64 * 2**20
# The programs take these only as flags, so a workload holds the value of a Secret.
_SECRET_FLAG = re.compile(r"(-(?:\w+\.(?:basicAuth\.username|oauth2\.clientID)|license)=).*")


def masked(text: str) -> str:
    return _SECRET_FLAG.sub(rf"\1{MASK}", text)


def unpacked(encoded: str) -> bytes | None:
    """Return the text of a compressed key of a Secret or ConfigMap, or None if it is anything else."""
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(base64.b64decode(encoded), _MOST_BYTES)
    except (ValueError, zlib.error):
        return None
    return text if stream.eof else None


def readable(manifest: Manifest) -> Manifest:
    """Show rule files as text."""
    if manifest.get("kind") != "ConfigMap" or not manifest.get("binaryData"):
        return manifest
    files = manifest["binaryData"].items()
    texts = {key: (unpacked(value) or value.encode()).decode(errors="replace") for key, value in files}
    return {**manifest, "binaryData": texts}
