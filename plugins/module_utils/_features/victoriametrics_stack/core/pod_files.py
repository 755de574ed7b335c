"""The TLS files that a program loads at its start, as far as we know what its pod has.

We know what we store, and the folders of the parent's `secrets` and `configMaps`. Any other path may be in the image.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...._base.data import Manifest, dig, is_object_name
from ..languages.pem import tls_faults
from .references import mounted_value
from .scope import Scope

_PATH = re.compile(r"/etc/vm/(secrets|configs)/([-.a-z0-9]+)/([a-zA-Z0-9_][-._a-zA-Z0-9]{0,252})")
_FOLDERS = {"secrets": ("Secret", "secrets"), "configs": ("ConfigMap", "configMaps")}


def tls_file_faults(paths: Sequence[str], parent: Scope, section: Manifest) -> list[str | None]:
    """Take the paths of a CA, a certificate and a key. Return for each the rest of "names a file that"."""
    contents = []
    absences: list[str | None] = []
    for path in paths:
        content, absence = parent.files.get(path.removeprefix(f"{parent.tls_folder}/")), None
        found = _PATH.fullmatch(path)
        if found and is_object_name(found[2]) and not _is_in_own_mount(path, section):
            kind, field = _FOLDERS[found[1]]
            if found[2] in (*section.get(field, ()), dig(parent.kube_object.spec, "license", "keyRef", "name")):
                content = mounted_value(kind, {"name": found[2], "key": found[3]}, parent)
            else:
                absence = f"the pod lacks, since the parent's {field} does not list that {kind}."
        contents.append(content)
        absences.append(absence)
    return [absence or fault for absence, fault in zip(absences, tls_faults(*contents))]


def _is_in_own_mount(path: str, section: Manifest) -> bool:
    holders = [section, *section.get("containers", ())]
    folders = [mount.get("mountPath", "").rstrip("/") for each in holders for mount in each.get("volumeMounts", ())]
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
