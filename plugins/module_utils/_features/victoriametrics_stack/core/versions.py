"""The keys that an older program refuses, and with them the whole file."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ...._base.errors import InputError
from .images import release_of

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
    "a template in a URL": (0, 31),
    "sum_samples_total": (1, 146),
    "the unit M": (1, 134),
    "{{.MetricsAccountID}}": (1, 144),
    "{{.MetricsProjectID}}": (1, 144),
    "an unauthorized_user with no address": (1, 147),
}


# The last releases that the tables of keys, flags and functions know.
_NEWEST = {0: (0, 34), 1: (1, 150)}
_FIRST = {0: (0, 28), 1: (1, 112)}  # and the first
_OLDEST = {0: (0, 15), 1: (1, 50)}  # a lower number in a tag is not the program's


class Version(NamedTuple):
    release: tuple[int, int]
    is_enterprise: bool
    origin: str = "program_version"  # what says so, for a message

    @property
    def is_beyond_tables(self) -> bool:
        """Such a program may know a name that we do not, so an unknown name gets only a warning."""
        return self.release > _NEWEST[self.release[0]]

    @property
    def is_within_tables(self) -> bool:
        """An older program may have a name that was dropped before the tables begin."""
        return _FIRST[self.release[0]] <= self.release <= _NEWEST[self.release[0]]

    def __str__(self) -> str:
        return ".".join(map(str, self.release))


def version_in_tag(program: str, tag: str, origin: str, has_license: bool = False) -> Version | None:
    """Return None for a tag such as `latest`, or for a digest. An enterprise build starts only with a licence."""
    release = release_of(tag.partition("@")[0])
    major = _major_of(program)
    if release is None or release[0] != major or release[:2] < _OLDEST[major]:
        return None
    return Version((major, release[1]), has_license or "enterprise" in tag, origin)


def unknown_version(program: str, origin: str, is_enterprise: bool) -> Version:
    """An image that does not tell its version is taken for one that is newer than the tables."""
    major, minor = _NEWEST[_major_of(program)]
    return Version((major, minor + 1), is_enterprise, origin)


def _major_of(program: str) -> int:
    return 0 if program == "alertmanager" else 1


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
        return None if version.is_enterprise else f"needs an enterprise {program}, and {version.origin} names another."
    if version.release >= _SINCE[feature]:
        return None
    if feature == "jira_configs" and version.release == (0, 28) and version.origin != "program_version":
        return None
    needed = ".".join(map(str, _SINCE[feature]))
    return f"needs {program} {needed} for {feature}, and {version.origin} is {version}."
