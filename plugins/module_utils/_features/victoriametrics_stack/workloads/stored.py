"""The API server's defaults inside the lists of a workload that server-side apply treats as one value.

Without them such a list differs from the stored one, and each run would need a dry run to see that nothing changes.
The defaults of claim templates depend on the server's version, so the controller takes those from the live object.
"""

from __future__ import annotations

from ...._base.data import Manifest, dig

_TOKEN_SECONDS = 3600


def add_stored_defaults(workload: Manifest) -> None:
    for volume in workload["spec"]["template"]["spec"].get("volumes", ()):
        for source in dig(volume, "projected", "sources", default=()):
            if "serviceAccountToken" in source:
                source["serviceAccountToken"].setdefault("expirationSeconds", _TOKEN_SECONDS)
