"""Renders the parents, and stores the VMUsers' credentials. No configuration may hold a password that is not stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._base.data import Manifest, controller_of, describe
from ...._cluster.discovery import SECRETS
from ...._engine import Engine, Target
from ..core.objects import KubeObject
from ..core.scope import Run
from ..stack import children
from ..workloads.model import Children
from .overlap import ReadAgain, only_over
from .source import ClusterSource
from .targets import OPERATOR_MANAGERS, is_new_to_us


def rendered_with_credentials(
    engine: Engine, source: ClusterSource, run: Run, parents: Sequence[KubeObject], may_start_over: bool
) -> list[Children]:
    """A Secret that cannot be written breaks its user alone."""
    done: set[str] = set()
    while True:
        rendered = children(run, parents)
        secrets = {describe(each): each for one in rendered for each in one.configuration.credential_secrets}
        targets = [_target(secret, source) for name, secret in secrets.items() if name not in done]
        outcomes = engine.apply(targets)
        lost = [each for each in outcomes if each.error or each.skip_reason]
        done.update(describe(each.target.manifest) for each in outcomes if not (each.error or each.skip_reason))
        if not lost:
            return rendered
        if may_start_over and any(each.skip_reason for each in lost):
            raise ReadAgain  # Another run has written a user's Secret since this one read it.
        refused = dict(run.refused)
        for outcome in lost:
            secret = outcome.target.manifest
            if user := source.get("VMUser", secret["metadata"]["namespace"], (controller_of(secret) or {})["name"]):
                refused[user] = f"would have the {describe(secret)}, which could not be written."
        run = replace(run, refused=refused, values={})


def _target(secret: Manifest, source: ClusterSource) -> Target:
    namespace, name = secret["metadata"]["namespace"], secret["metadata"]["name"]
    found = source.get("Secret", namespace, name)
    live = found.manifest if found else None
    # A token replaces a password, also one that the operator wrote.
    overrides = {"adopt_managers": OPERATOR_MANAGERS} if live and is_new_to_us(live) else {}
    seen = None if live and source.is_newer_than_lists(SECRETS, live) else live
    return only_over(seen, Target(SECRETS, secret, live, overrides=overrides))
