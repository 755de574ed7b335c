"""Refuses settings with which a host would work on another cluster than it seems to, or overwrite another's output."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import InputError


def raise_unless_cluster_is_chosen(host: str, chosen: Mapping[str, Any]) -> None:
    """localhost may stand for the controller's own cluster, as it does without a fleet."""
    if not chosen and host != "localhost":
        raise InputError(
            "This host has neither reconcile_kubeconfig nor reconcile_context, so it would share the controller's "
            "default cluster with every other such host. Set one of them in the inventory."
        )


def raise_if_server_is_overridden(chosen: Mapping[str, Any], server: Any) -> None:
    """AWX's Kubernetes credential sets K8S_AUTH_HOST, which wins over the server of any kubeconfig."""
    if chosen and server:
        raise InputError(
            "K8S_AUTH_HOST or the option host is set, and would replace the server that "
            f"reconcile_{next(iter(chosen))} chooses. Unset it. "
            "In AWX, take the Kubernetes credential off the job template."
        )


def raise_if_pattern_was_ignored(pattern: Any) -> None:
    """Ansible chooses a play's hosts before it reads the inventory's variables."""
    if pattern not in (None, "localhost"):
        raise InputError(
            "reconcile_hosts is set in the inventory, where it cannot choose a play's hosts. "
            "Pass it with -e, or in the vars of import_playbook."
        )


def raise_if_fleet_is_not_named(clusters: Sequence[str]) -> None:
    """Without reconcile_hosts the run is for localhost, which has the inventory's `all` variables too."""
    if clusters:
        raise InputError(
            f"The inventory is a fleet: its host {clusters[0]} has a reconcile_kubeconfig or reconcile_context of its "
            "own. But reconcile_hosts is not set, so nothing was done. Name the clusters with "
            "-e reconcile_hosts=PATTERN. To run on the cluster of localhost, pass -e reconcile_hosts=localhost."
        )


def raise_if_spark_output_is_shared(host: str, textfile: Any, pushgateway: Any, job: Any) -> None:
    places = {"textfile": textfile, "pushgateway_job": job if pushgateway else ""}
    for option, place in places.items():
        if place and host not in str(place):
            raise InputError(
                f"spark_executor_metrics_{option} lacks this host's name, so the clusters would overwrite each "
                "other's metrics. Put inventory_hostname in it."
            )
