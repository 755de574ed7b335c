"""What diffs and messages hide, and what they unpack."""

from __future__ import annotations

import base64
import re
import zlib

from ...._base.data import Manifest, annotations_of, dig, group_of, plain, with_annotations
from ...._base.masking import MASK, Masking, holds_credential, masked_flag, without_credentials
from ..core.marks import masked
from ..core.objects import GROUP
from .named_changes import named_changes
from .ownership import has_child_label

_MOST_BYTES = 64 * 2**20
_CREDENTIAL_VARIABLE = re.compile(r"(?i)pass|secret|token|key|credential|license|auth|headers|webhook|dsn")
_CREDENTIAL_IN_QUERY = re.compile(r"""(?i)([?&][\w.-]{0,64}(?:token|key|secret|password)=)[^&,\s"']+""")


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
    if group_of(manifest) == GROUP:
        return _without_users_text(manifest)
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
        for variable in container.get("env", ()):
            if variable.get("value") and _CREDENTIAL_VARIABLE.search(variable["name"]):
                variable["value"] = MASK
        for handler in _handlers_of(container):
            for header in dig(handler, "httpGet", "httpHeaders", default=()):
                if holds_credential(f"{header.get('name')}:"):
                    header["value"] = MASK
    return shown


def _handlers_of(container: Manifest) -> list[Manifest]:
    probes = [value for key, value in container.items() if key.endswith("Probe")]
    return [*probes, *dig(container, "lifecycle", default={}).values()]


def _without_users_text(manifest: Manifest) -> Manifest:
    """A credential may stand anywhere in a user's spec, and in the copies that kubectl and the operator keep of it."""
    copies = {key: MASK for key in annotations_of(manifest) if "last-applied" in key}
    shown = dict(with_annotations(manifest, copies) if copies else manifest)
    if "spec" in shown:
        shown["spec"] = masked(shown["spec"]) if has_child_label(manifest) else MASK
    if dig(shown, "status", "lastAppliedSpec") is not None:
        shown["status"] = {**shown["status"], "lastAppliedSpec": MASK}
    return shown


def _text_for_output(text: str) -> str:
    return _CREDENTIAL_IN_QUERY.sub(rf"\1{MASK}", without_credentials(text))


MASKING = Masking(_for_diff, _text_for_output, named_changes)
