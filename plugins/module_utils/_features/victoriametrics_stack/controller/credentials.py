"""Renders the parents, and stores the VMUsers' credentials. No configuration may hold a password that is not stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._base.data import Manifest, controller_of, describe, dig
from ...._base.reasons import Reason
from ...._cluster.discovery import SECRETS
from ...._engine import Engine, ObjectPolicy, SkipReason, Target
from ..core.objects import KubeObject
from ..core.scope import Run
from ..stack import children
from ..workloads.model import Children
from .ownership import controller_uid
from .source import ClusterSource
from .targets import OPERATOR_MANAGERS, is_new_to_us

_MOST_RACES = 3
_OVERTAKEN = SkipReason(Reason.CONFLICT, "Another run wrote it first, and its password is used.", warn=False)


class _AsItWasRead(ObjectPolicy):
    def __init__(self, seen: Manifest | None, wanted: Manifest) -> None:
        self._passwords = (dig(seen, "data", "password"), dig(wanted, "data", "password"))
        self._user = controller_uid(wanted)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        is_as_read = dig(live, "data", "password") in self._passwords and controller_uid(live) == self._user
        return None if is_as_read else _OVERTAKEN


def rendered_with_credentials(
    engine: Engine, source: ClusterSource, run: Run, parents: Sequence[KubeObject]
) -> list[Children]:
    """A Secret that another run wrote meanwhile is read, and one that cannot be written breaks its user alone."""
    done: set[str] = set()
    races = 0
    while True:
        rendered = children(run, parents)
        secrets = {describe(each): each for one in rendered for each in one.configuration.credential_secrets}
        targets = [_target(secret, source) for name, secret in secrets.items() if name not in done]
        outcomes = engine.apply(targets)
        lost = [each for each in outcomes if each.error or each.skip_reason]
        done.update(describe(each.target.manifest) for each in outcomes if not (each.error or each.skip_reason))
        if not lost:
            return rendered
        races += 1
        refused = dict(run.refused)
        for outcome in lost:
            secret = outcome.target.manifest
            if outcome.skip_reason and races < _MOST_RACES:
                source.read_again(secret)
            elif user := source.get("VMUser", secret["metadata"]["namespace"], (controller_of(secret) or {})["name"]):
                refused[user] = f"would have the {describe(secret)}, which could not be written."
        run = replace(run, refused=refused, values={})


def _target(secret: Manifest, source: ClusterSource) -> Target:
    found = source.get("Secret", secret["metadata"]["namespace"], secret["metadata"]["name"])
    live = found.manifest if found else None
    # A token replaces a password, also one that the operator wrote.
    overrides = {"adopt_managers": OPERATOR_MANAGERS} if live and is_new_to_us(live) else {}
    return Target(SECRETS, secret, live, _AsItWasRead(live, secret), overrides=overrides)
