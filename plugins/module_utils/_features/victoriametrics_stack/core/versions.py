"""The keys that an older program refuses, and with them the whole file."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ...._base.errors import InputError

_VICTORIAMETRICS = ("vmagent", "vmalert", "vmauth")
_VERSION = re.compile(r"v?([01])\.([0-9]{1,4})(?:\.[0-9]+)?([-+~].*)?")
_ENTERPRISE = ("tenant", "ip_filters")
# The first release with each, by the programs' changelogs. What VictoriaMetrics 1.112 and Alertmanager 0.28 have is
# taken for granted.
_SINCE = {
    "attach_metadata.namespace": (1, 130),
    "global.sample_limit": (1, 133),
    "folder_ids": (1, 139),
    "basic authentication without a user name": (1, 139),
    "$type": (1, 117),
    "now": (1, 129),
    "$isPartial": (1, 134),
    "a negative eval_offset": (1, 138),
    "formatTime": (1, 143),
    "$interval": (1, 149),
    "jwt": (1, 137),
    "jwt.oidc": (1, 138),
    "jwt.match_claims": (1, 138),
    "jwt.default_vm_access_claim": (1, 147),
    "access_log": (1, 138),
    "jira_configs": (0, 29),  # 0.28 has it, but not as Debian builds it
    "incidentio_configs": (0, 29),
    "mattermost_configs": (0, 30),
    "tracing": (0, 30),
    "update_message": (0, 32),
}


class Version(NamedTuple):
    release: tuple[int, int]
    is_enterprise: bool


def parse_versions(value: Any, option: str) -> dict[str, Version]:
    """Take one version, several, or a mapping by program. VictoriaMetrics is at 1.x, and Alertmanager at 0.x."""
    if isinstance(value, dict):
        if set(value) - {*_VICTORIAMETRICS, "alertmanager"}:
            raise InputError(f"{option} may have the keys {', '.join(_VICTORIAMETRICS)} and alertmanager.")
        return {program: _version(text, option) for program, text in value.items()}
    texts = value if isinstance(value, list) else value.replace(",", " ").split() if isinstance(value, str) else [value]
    versions = [_version(text, option) for text in texts]
    return {name: each for each in versions for name in (_VICTORIAMETRICS if each.release[0] else ["alertmanager"])}


def _version(text: Any, option: str) -> Version:
    # Unquoted, 1.120 is the number 1.12.
    if not isinstance(text, str) or not (found := _VERSION.fullmatch(text)):
        raise InputError(f'{option} must hold versions as text, such as "1.112.0" or "0.28.1".')
    return Version((int(found[1]), int(found[2])), "enterprise" in text)


def why_unsupported(feature: str, program: str, version: Version) -> str | None:
    if feature in _ENTERPRISE:
        return None if version.is_enterprise else f"needs an enterprise {program}, and program_version names another."
    if version.release >= _SINCE[feature]:
        return None
    needed, given = (".".join(map(str, release)) for release in (_SINCE[feature], version.release))
    return f"needs {program} {needed} for {feature}, and program_version is {given}."
