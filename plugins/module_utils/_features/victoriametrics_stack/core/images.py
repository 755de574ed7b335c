"""The parts of an image's name."""

from __future__ import annotations

import re

_RELEASE = re.compile(r"(?:config-reloader-)?v?([0-9]{1,6})\.([0-9]{1,6})(?:\.([0-9]{1,6}))?(?![0-9])")


def tag_of(image: str) -> str:
    """Return all that follows the repository: a tag, a digest, or both."""
    name, at, digest = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return f"{tag}{at}{digest}" if tag else digest


def release_of(tag: str) -> tuple[int, ...] | None:
    found = _RELEASE.match(tag)
    return tuple(int(number or 0) for number in found.groups()) if found else None
