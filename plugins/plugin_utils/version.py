"""The collection's own folder and version."""

from __future__ import annotations

import json
import re
from pathlib import Path

COLLECTION_ROOT = Path(__file__).parents[2]


def collection_version() -> str:
    """An installed collection has MANIFEST.json, and a checkout has galaxy.yml."""
    manifest = COLLECTION_ROOT / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_text(encoding="utf-8"))["collection_info"]["version"])
    galaxy = (COLLECTION_ROOT / "galaxy.yml").read_text(encoding="utf-8")
    return str(re.findall(r"^version: *(\S+)", galaxy, re.MULTILINE)[0])
