"""Decides between selected objects that cannot all be had: what is loaded stays, and then the oldest are admitted."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from .placeholders import check_placeholders
from .scope import Scope
from .yaml_text import ESCAPED_PLACEHOLDER, compressed

T = TypeVar("T")

MAX_SECRET_BYTES = 2**20
_TOO_LARGE = (
    f"does not fit beside the other objects in the parent's Secret, which holds {MAX_SECRET_BYTES // 2**20} MiB."
)


class UniqueKey(NamedTuple):
    """Something that only one selected object can have, and what to tell the others."""

    what: Hashable
    fault: str
    steps: tuple[str | int, ...] = ()


@dataclass(eq=False)
class Candidate:
    scope: Scope
    items: Any = None  # what it adds to the document
    texts: list[str] = field(default_factory=list)  # the same, written
    unique_keys: list[UniqueKey] = field(default_factory=list)

    def write(self, items: Iterable[Any]) -> list[Any]:
        """Write the items one by one, and stop at the limit. Return those that were written."""
        written = []
        for item in items:
            text = self.scope.run.writer.text([item])
            if not self.scope.has_room_for(len(text)):
                break
            written.append(item)
            self.texts.append(text)
        if any(ESCAPED_PLACEHOLDER in text for text in self.texts):
            check_placeholders(self.scope.kube_object.spec, self.scope)
        return written


Rank = Callable[[Candidate], int]  # the lower goes first


def by_age(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return those that are not broken, the oldest first."""
    good = (candidate for candidate in candidates if not candidate.scope.faults)
    return sorted(good, key=lambda candidate: (candidate.scope.kube_object.created, candidate.scope.kube_object.key))


def admit(
    parent: Scope,
    candidates: Sequence[Candidate],
    rank: Rank,
    reserved: Iterable[Hashable] = (),
    document_bytes: Callable[[list[Candidate]], int] | None = None,
) -> list[Candidate]:
    """Return the admitted, in their order, and break the others.

    `document_bytes` gives the size of the documents, if they share a Secret with the TLS files.
    """
    taken = set(reserved)
    queue = by_age(each for each in candidates if document_bytes or each.unique_keys or each.scope.files)
    limit = math.inf if parent.run.folder_of else MAX_SECRET_BYTES
    room = limit
    refusals = _refusals(queue, taken, parent.files, room, counts_text=False)
    if refusals:
        queue.sort(key=rank)
        refusals = _refusals(queue, taken, parent.files, room, counts_text=False)
    is_first_try = True
    while True:
        admitted = [each for each in candidates if not each.scope.faults and each.scope not in refusals]
        if limit == math.inf:
            break
        files = {name: value for each in admitted for name, value in each.scope.files.items()}
        size = sum(map(len, {**files, **parent.files}.values())) + (document_bytes(admitted) if document_bytes else 0)
        if size <= limit:
            break
        if not admitted or not document_bytes:
            parent.refuse(f"gives more than the {MAX_SECRET_BYTES // 2**20} MiB that a Secret can hold.")
            break
        # Each share of a compressed document can only be estimated, so the room shrinks until the whole fits.
        room -= document_bytes([]) if is_first_try else max(size - limit, 4096)
        if is_first_try:
            queue.sort(key=rank)
        is_first_try = False
        refusals = _refusals(queue, taken, parent.files, room, counts_text=True)
    for scope, key in refusals.items():
        scope.refuse(key.fault, *key.steps)
    return admitted


def _refusals(
    queue: Sequence[Candidate], reserved: set[Hashable], fixed: Mapping[str, bytes], room: float, counts_text: bool
) -> dict[Scope, UniqueKey]:
    refusals = {}
    taken = set(reserved)
    files = dict(fixed)
    used = sum(map(len, files.values()))
    stream = zlib.compressobj()
    for candidate in queue:
        own = candidate.scope.files
        size = sum(len(value) for name, value in own.items() if name not in files)
        trial = stream.copy() if counts_text else stream
        if counts_text:
            size += len(trial.compress("".join(candidate.texts).encode()) + trial.flush(zlib.Z_SYNC_FLUSH))
        if lost := next((key for key in candidate.unique_keys if key.what in taken), None):
            refusals[candidate.scope] = lost
        elif name := next((name for name, value in own.items() if files.get(name, value) != value), None):
            refusals[candidate.scope] = UniqueKey(name, f"has a TLS file whose name, {name}, another file already has.")
        elif used + size > room:
            refusals[candidate.scope] = UniqueKey(None, _TOO_LARGE)
        else:
            taken.update(key.what for key in candidate.unique_keys)
            files.update(own)
            used += size
            stream = trial
    return refusals


def fits(text: str, budget: int) -> bool:
    # A character takes at most four bytes, so short text need not be compressed to know.
    return len(text) * 4 + 64 <= budget or len(compressed(text)) <= budget


def split(items: Sequence[T], text_of: Callable[[T], str], budget: int) -> list[Sequence[T]]:
    """Cut a list into runs that each compress to no more than the budget. Each item must fit alone."""
    size = len(compressed("".join(map(text_of, items)))) if len(items) > 1 else 0
    if size <= budget:
        return [items]
    length = math.ceil(len(items) / math.ceil(1.5 * size / budget))
    runs = (items[start : start + length] for start in range(0, len(items), length))
    return [part for run in runs for part in split(run, text_of, budget)]
