"""Looks at what the batch before has left in its hosts' variables, for reconcile_max_fail_percentage."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.data import plain
from ..module_utils._manager.fleet import stop_reason


def why_batch_is_stopped(variables: Mapping[str, Any], max_fail_percentage: Any) -> str:
    """Return nothing if this host may start."""
    hosts = plain(variables["ansible_play_hosts_all"])
    position = hosts.index(variables["ansible_play_batch"][0])
    variables_of = variables["hostvars"].raw_get
    batch = plain(variables_of(hosts[position - 1]).get("__reconcile_batch", [hosts[position - 1]])) if position else []
    earlier = {host: variables_of(host) for host in batch}
    for own in earlier.values():
        if why := own.get("__reconcile_plan", {}).get("why_stopped"):
            return str(why)
    return stop_reason([host for host, own in earlier.items() if _has_failed(own)], batch, max_fail_percentage)


def _has_failed(variables: Mapping[str, Any]) -> bool:
    return "__reconcile_error" in variables or not variables.get("reconcile_result", {}).get("success")
