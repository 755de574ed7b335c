"""Finds a kind by any name that kubectl takes: Deployment, deployments, deploy, deployments.apps, deploy.v1.apps."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.errors import SteadyStateError
from .discovery import Discovery, Resource
from .errors import ApiError


def resource_named(discovery: Discovery, name: str, api_version: str | None) -> Resource | None:
    """Return None if the server has no such kind. As in kubectl, the first group that has the name wins.

    A bare version, such as v1, stands for that version of any group, as it does in kubernetes.core.
    """
    likely = [api_version] if api_version else ["v1", "apps/v1"]
    if found := next(filter(None, (discovery.find(version, name) for version in likely)), None):
        return found
    word, _dot, qualifier = name.lower().partition(".")
    silent: SteadyStateError | None = None
    for version in _candidates(discovery, api_version, qualifier):
        try:
            kind = discovery.kinds_by_name(version).get(word)
        except ApiError as error:
            silent = silent or error
            continue
        if kind:
            return discovery.find(version, kind)
    if silent:
        raise SteadyStateError(f"It is not known whether the kind is served. {silent}", silent.reason)
    return None


def _candidates(discovery: Discovery, api_version: str | None, qualifier: str) -> Iterator[str]:
    if api_version and "/" in api_version:
        yield api_version
        return
    if api_version in (None, "", "v1") and qualifier in ("", "v1", "v1."):
        yield "v1"
    for each in discovery.api_versions():
        group, _slash, version = each.partition("/")
        # kubectl also takes the start of a group's name.
        is_named = group.startswith(qualifier) or qualifier == f"{version}.{group}"
        if is_named and api_version in (None, "", version):
            yield each
