"""Finds the aggregated APIs that were down while Helm rendered. Helm tells a chart that they do not exist."""

from __future__ import annotations

import io
import json
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ...._cluster.client import Cluster
from ...._cluster.transport import Request

_LIST = "APIGroupDiscoveryList"
_ACCEPT = f"application/json;g=apidiscovery.k8s.io;v=v2;as={_LIST},application/json"


def down_apis(cluster: Cluster, helms_cache: Path) -> list[str]:
    """Return the group versions. The answer that Helm has cached is the one that counted, and costs no request."""
    groups = [group for file in helms_cache.glob("http/*") for group in _cached_groups(file)]
    if not groups:
        groups = _groups_in(cluster.transport.call(Request("GET", "/apis", accept=_ACCEPT, resource="discovery")))
    return [
        f"{group['metadata']['name']}/{version['version']}"
        for group in groups
        for version in group.get("versions") or []
        if version.get("freshness") == "Stale"
    ]


def _cached_groups(file: Path) -> list[Any]:
    """client-go stores a checksum, and then the whole HTTP response."""
    with suppress(OSError, ValueError, HTTPException):
        # Python reads no status line of HTTP/2.
        data = b"HTTP/1.1 " + file.read_bytes().partition(b"HTTP/")[2].partition(b" ")[2]
        connection: Any = SimpleNamespace(makefile=lambda mode: io.BytesIO(data))
        response = HTTPResponse(connection)
        response.begin()
        return _groups_in(json.loads(response.read()))
    return []


def _groups_in(document: Any) -> list[Any]:
    """The core group, which has no name, comes in an answer of its own."""
    items = document.get("items") if document.get("kind") == _LIST else None
    return [group for group in items or [] if group.get("metadata", {}).get("name")]
