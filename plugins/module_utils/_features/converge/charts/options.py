"""The entries of the option `helm`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from ...._base.data import Manifest, plain
from ...._base.errors import InputError
from ...._base.quick_dataclass import dataclass
from ...._base.redaction import shown
from .patches import parse_patch

_RELEASE = re.compile(r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?")
_LOGIN_IN_URL = re.compile(r"://[^/]*@")


@dataclass(frozen=True)
class Chart:
    option: str  # for messages, as in helm[0]
    chart: str  # empty if `revision` is given
    release: str
    version: str | None
    repo: str | None
    values_files: Sequence[str]
    values: Mapping[str, Any] = field(repr=False)
    force_upgrade: bool = False
    revision: int | None = None
    patches: Sequence[Manifest] = field(default=(), repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)
    ca_file: str | None = None


def parse_charts(entries: Sequence[Mapping[str, Any]], state: str) -> list[Chart]:
    """Take the entries as the module's argument spec leaves them."""
    charts: list[Chart] = []
    for index, entry in enumerate(entries):
        option = f"helm[{index}]"
        _check(entry, option, state)
        if any(each.release == entry["release"] for each in charts):
            raise InputError(f"{option}.release: {entry['release']} is given twice. Give each chart its own.")
        charts.append(
            Chart(
                option,
                chart=(entry["chart"] or "") if entry["revision"] is None else "",
                release=entry["release"],
                version=entry["version"],
                repo=entry["repo"],
                values_files=entry["values_files"] or [],
                values=plain(entry["values"] or {}),
                force_upgrade=bool(entry["force_upgrade"]),
                revision=entry["revision"],
                patches=[
                    parse_patch(each, f"{option}.patches[{at}]") for at, each in enumerate(entry["patches"] or [])
                ],
                login=(entry["username"], entry["password"]) if entry["username"] else None,
                ca_file=entry["ca_file"],
            )
        )
    return charts


def _check(entry: Mapping[str, Any], option: str, state: str) -> None:
    if not _RELEASE.fullmatch(entry["release"]):
        raise InputError(
            f"{option}.release: {shown(entry['release'])} is not a release's name. "
            "Use at most 53 lower-case letters, digits, '-' and '.'."
        )
    if entry["revision"] is None and not entry["chart"] and state != "absent":
        raise InputError(f"{option} needs chart, or else the revision to roll back to.")
    if entry["revision"] is not None and (entry["revision"] < 1 or state == "patched"):
        raise InputError(f"{option}.revision must be 1 or more, and cannot be combined with state=patched.")
    if any(_LOGIN_IN_URL.search(entry[key] or "") for key in ("chart", "repo")):
        raise InputError(f"{option}: a login in a URL would show in the list of processes. Use username and password.")
    if bool(entry["username"]) != bool(entry["password"]):
        raise InputError(f"{option} needs both username and password, or neither.")
    if entry["username"] and not (entry["repo"] or (entry["chart"] or "").startswith("oci://")):
        raise InputError(f"{option}.username needs repo, or a chart that starts with oci://.")
