"""Helm's hook annotation in a source that is no chart, such as the output of `helm template`."""

from __future__ import annotations

import re

from ...._base.data import Manifest, dig

_HOOK = "helm.sh/hook"
_NEVER_RUN = re.compile(r"(pre|post)-(delete|rollback)|test(-success|-failure)?")


def events_of(manifest: Manifest) -> set[str]:
    given = dig(manifest, "metadata", "annotations", _HOOK)
    return set(re.findall(r"[^,\s]+", given.lower())) if isinstance(given, str) else set()


def is_skipped_hook(manifest: Manifest) -> bool:
    """Whether the object is only for a delete, a rollback or a test. Applying it could, say, wipe the data."""
    events = events_of(manifest)
    return bool(events) and all(_NEVER_RUN.fullmatch(event) for event in events)
