"""Lets the action plugin run one task in several calls, so that it can look further before anything is deleted.

It needs that where several sets, loop items or hosts could delete each other's objects. Few runs delete, so the first
call is a plain run that only stops if this one would.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import field
from enum import Enum

from ..._base.quick_dataclass import dataclass
from ..._engine import Identity

FOR_ACTION = "for_action"  # The key of the result under which each call has its lines, and its parts of the plan.


class Step(Enum):
    WHOLE = "whole"
    UNLESS_IT_DELETES = "unless_it_deletes"  # It stops early, having written at most CRDs and Namespaces.
    APPLY = "apply"  # It prunes only what stands in the way of the input.
    PRUNE = "prune"  # It has no input, and prunes what APPLY has left.


@dataclass(frozen=True)
class Turn:
    step: Step = Step.WHOLE
    wanted_later: Collection[Identity] = ()  # by the other sets of the task
    to_prune: Collection[str] = ()  # uids
    extent: Sequence[Sequence[str]] = ()  # as in Findings


@dataclass
class Findings:
    """What a call tells the action plugin."""

    has_stopped: bool = False
    set_uid: str = ""
    wanted: Sequence[Identity] = ()
    to_delete: list[Identity] = field(default_factory=list)
    to_prune: Sequence[str] = ()  # uids
    # Each API version, kind and namespace of the input. The parent lists them, even where a patch has left no mark.
    extent: Sequence[Sequence[str]] = ()
    has_leftovers: bool = False  # The prune has left members that the input lacks, such as kept ones.


class Stop(Exception):
    """Ends the step UNLESS_IT_DELETES."""
