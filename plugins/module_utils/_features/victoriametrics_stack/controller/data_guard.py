"""Judges a change of a database by what it does to the data that exists."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...._base.consent import Loss
from ...._base.data import Manifest, describe, some_of, uid_of
from ..core.images import release_of, tag_of
from .data_records import claim_uids_of, data_record_of
from .databases import Database, Keeping
from .retention import PERIOD, default_of, tightened


@dataclass(frozen=True)
class Situation:
    parent_uid: str
    program: str
    wanted: Database | None
    live: Sequence[Database]  # under any name
    claims: Mapping[str, Manifest]  # those with the program's labels
    due_claims: Collection[str]  # those that the run would create
    is_new: bool  # The parent has no workload at all.


def losses_in(situation: Situation) -> list[Loss]:
    durable = [each for each in situation.live if each.volume]
    losses = [loss for live in durable for loss in _of_workload(situation, live)]
    mounted = {name for live in durable for name in live.claims}
    for name, claim in situation.claims.items():
        if name not in mounted:
            losses += _of_idle_claim(situation, claim, has_run=bool(durable))
    return _joined(losses)


def _of_workload(situation: Situation, live: Database) -> Iterator[Loss]:
    wanted, name = situation.wanted, describe(live.workload)
    state = [uid_of(live.workload), live.workload["metadata"].get("generation")]
    if wanted is None or describe(wanted.workload) != name:
        why = f"{describe(wanted.workload)} would take its place" if wanted else "it would be deleted"
        yield Loss("abandon", [state, why], f"The data of {name} would be left behind, since {why}.")
        return
    if not wanted.has_volume_of(live):
        why = "its data would be on another volume"
        yield Loss("abandon", [state, wanted.volume], f"The data of {name} would be left behind, since {why}.")
        return
    if left := [each for each in live.claims if each not in wanted.claims]:
        message = (
            f"{name} would go from {live.replicas} to {wanted.replicas} pods, without the data in {some_of(left)}."
        )
        yield Loss("replicas", [state, wanted.replicas], message)
    yield from _of_keeping(situation, live.keeping, wanted.keeping, name, state)
    uids = claim_uids_of(live.workload)
    for claim in wanted.claims:
        if claim in live.claims and _is_gone(situation, claim, uids.get(claim)):
            message = f"The claim {claim} of {name} is gone, and an empty one would take its place."
            yield Loss("empty", [uid_of(live.workload), uids.get(claim)], message)


def _is_gone(situation: Situation, name: str, known_uid: str | None) -> bool:
    """A claim that was restored from a backup has another uid too, but it has its record."""
    claim = situation.claims.get(name)
    if claim is None:
        return name in situation.due_claims or known_uid is not None
    return known_uid not in (None, uid_of(claim)) and data_record_of(claim) is None


def _of_idle_claim(situation: Situation, claim: Manifest, has_run: bool) -> Iterator[Loss]:
    """Judge a claim that no workload mounts, as after the parent was deleted."""
    wanted, record, name = situation.wanted, data_record_of(claim), claim["metadata"]["name"]
    state = [situation.parent_uid, uid_of(claim), record]
    if wanted is None or name not in wanted.all_claims:
        if (record.is_in_use and not situation.live) if record else situation.is_new:
            yield Loss("abandon", state, f"The data in the claim {name} would be left behind, since nothing mounts it.")
    elif name not in wanted.claims:
        return
    elif record and record.keeping:
        yield from _of_keeping(situation, record.keeping, wanted.keeping, f"the claim {name}", state)
    elif not has_run and PERIOD not in wanted.keeping.limits:
        default = default_of(PERIOD, situation.program)
        message = f"The claim {name} may hold data that is older than {default}, the default of {PERIOD}."
        yield Loss("retention", state, message)


def _of_keeping(situation: Situation, old: Keeping, new: Keeping, name: str, state: object) -> Iterator[Loss]:
    if old.folder != new.folder:
        message = f"The data of {name} would be left behind, since it would be in another folder."
        yield Loss("abandon", [state, new.folder], message)
        return
    if how := list(tightened(old.limits, new.limits, situation.program)):
        yield Loss("retention", [state, how], f"Old data of {name} would be deleted, since {' and '.join(how)}.")
    before, after = release_of(tag_of(old.image)), release_of(tag_of(new.image))
    if before and after and after < before:
        message = f"The data of {name} was written by {tag_of(old.image)}, and {tag_of(new.image)} is older."
        yield Loss("downgrade", [state, after], message)


def _joined(losses: Sequence[Loss]) -> list[Loss]:
    """A StatefulSet may have many claims, and they take one confirmation."""
    by_subject: dict[str, list[Loss]] = {}
    for loss in losses:
        by_subject.setdefault(loss.subject, []).append(loss)
    return [
        Loss(
            subject,
            [each.facts for each in same],
            same[0].message + (f" The same holds for {len(same) - 1} more." if same[1:] else ""),
        )
        for subject, same in by_subject.items()
    ]
