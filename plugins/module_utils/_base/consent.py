"""The one guard of stored data: a change that would destroy or abandon some is refused until it is confirmed."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from .data import Manifest, annotations_of
from .errors import SteadyStateError
from .reasons import Reason

CONFIRM = "steadystate.k8s/confirm"


class Loss(NamedTuple):
    """What one change would cost.

    `facts` tell this change from any other, and from the same one made at a later time. So they hold what is wanted,
    and something of the present state that the change itself replaces, such as a uid or a generation.
    """

    subject: str  # a word or two for people, as in `retention`
    facts: Any
    message: str  # whole sentences

    @property
    def value(self) -> str:
        digest = hashlib.sha256(json.dumps(self.facts, sort_keys=True).encode()).hexdigest()
        return f"{self.subject}-{digest[:8]}"


def unconfirmed(owner: Manifest, losses: Sequence[Loss]) -> list[Loss]:
    """The annotation has one value for each loss, since a run may end between two of them."""
    confirmed = {value.strip() for value in annotations_of(owner).get(CONFIRM, "").split(",")}
    return [loss for loss in losses if loss.value not in confirmed]


def raise_unless_confirmed(owner: Manifest, losses: Sequence[Loss]) -> None:
    if not unconfirmed(owner, losses):
        return
    what = " ".join(dict.fromkeys(loss.message for loss in losses))
    values = ",".join(dict.fromkeys(loss.value for loss in losses))
    raise SteadyStateError(
        f"{what} The change was not applied. Undo it, or allow it with the annotation {CONFIRM}={values}",
        Reason.DATA_LEFT_BEHIND,
    )
