"""What a parent has loaded now, as its stored documents tell. An object that a run cannot see is not gone.

The documents are read only when a run has a gap, serves a list of namespaces, or must choose between objects.
"""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...._base.consent import Loss
from ...._base.data import dig, some_of
from .admission import Candidate
from .objects import KubeObject, stored_value
from .references import find
from .scope import Scope

_MAX_STORED_BYTES = 256 * 2**20
# An item of a list that is not indented, with the comment that names its selected object.
_ITEM = re.compile(r"^(?:# (\S+/\S+)\n)?(- .*\n(?: .*\n)*)", re.MULTILINE)


class Name(NamedTuple):
    kind: str
    key: str

    @classmethod
    def of(cls, kube_object: KubeObject) -> Name:
        return cls(kube_object.kind, kube_object.key)

    @property
    def namespace(self) -> str:
        return self.key.partition("/")[0]


@dataclass
class Stored:
    holder: KubeObject | None = None  # the first Secret or ConfigMap
    texts: Mapping[Name, list[str]] = field(default_factory=dict)  # as a Candidate has them
    unnamed: int = 0  # items that do not say whose they are, as others and earlier releases wrote them

    @classmethod
    def of_items(cls, holder: KubeObject | None, kind: str, documents: Iterable[str]) -> Stored:
        texts: dict[Name, list[str]] = {}
        unnamed = 0
        for document in documents:
            for key, item in items_in(document):
                if key:
                    texts.setdefault(Name(kind, key), []).append(item)
                else:
                    unnamed += 1
        return cls(holder, texts, unnamed)


def items_in(text: str) -> list[tuple[str, str]]:
    return _ITEM.findall(text)


def stored_text(holder: KubeObject | None, key: str) -> str:
    """Return a compressed key. One that is missing or damaged is empty, since its program has loaded nothing of it."""
    section = "data" if holder and holder.kind == "Secret" else "binaryData"
    with suppress(ValueError, TypeError, zlib.error):
        content = base64.b64decode(dig(holder and holder.manifest, section, key))
        return zlib.decompressobj(wbits=31).decompress(content, _MAX_STORED_BYTES).decode()
    return ""


def own_holder(parent: Scope, kind: str, name: str) -> KubeObject | None:
    is_in_cluster = parent.reads and not parent.run.folder_of
    return find(kind, parent.kube_object.namespace, name, parent, is_optional=True) if is_in_cluster else None


class Loaded:
    """`kinds` are in the order of the documents, and `files_in` names the Secret that holds the TLS files."""

    def __init__(self, parent: Scope, kinds: Sequence[str], read: Callable[[], Stored], files_in: str = "") -> None:
        self._parent = parent
        self._kinds = list(kinds)
        self._read = read
        self._files_in = files_in
        self._unseen: list[Name] = []
        self._has_gap = False

    @cached_property
    def _stored(self) -> Stored:
        return self._read()

    def has(self, kube_object: KubeObject) -> bool:
        """Ask this only in place of what could not be read."""
        self._has_gap = True
        return Name.of(kube_object) in self._stored.texts

    def keep(self, kind: str, namespaces: Collection[str]) -> None:
        self._has_gap = True
        self._unseen += [name for name in self._stored.texts if name.kind == kind and name.namespace in namespaces]

    def completed(
        self, candidates: list[Candidate], revive: Callable[[Scope, list[str]], Candidate]
    ) -> list[Candidate]:
        """Add a candidate for each loaded object that could not be read, or that names what could not."""
        self._check_served()
        unread = [each.scope for each in candidates if 0 < each.scope.faults == each.scope.unread_faults]
        staying = [scope.kube_object for scope in unread if self.has(scope.kube_object)]
        if staying:
            names = some_of(list(map(str, staying)))
            self._parent.note(
                f"What it has loaded of {names} stays, since something that is named there may not be read."
            )
        staying += map(_stand_in, self._unseen)
        if not staying:
            return candidates
        current = {
            name: value for each in candidates if not each.scope.faults for name, value in each.scope.files.items()
        }
        carried = []
        for kube_object in staying:
            scope, texts = self._parent.scope_of(kube_object), self._stored.texts[Name.of(kube_object)]
            scope.is_carried = True
            scope.files = {name: current.get(name, value) for name, value in self._files_of(texts).items()}
            carried.append(revive(scope, texts))
        return sorted([*candidates, *carried], key=self._position)

    def rank(self, candidate: Candidate) -> int:
        """What is loaded keeps its place. Then comes what has changed, what has grown, and what is new."""
        texts = self._stored.texts.get(Name.of(candidate.scope.kube_object))
        if texts is None:
            return 3
        files = self._files_of(texts)
        if (sorted(texts), files) == (sorted(candidate.texts), candidate.scope.files):
            return 0
        has_grown = _size([*candidate.texts, *candidate.scope.files.values()]) > _size([*texts, *files.values()])
        return 2 if has_grown else 1

    def check_unnamed(self, count: int) -> None:
        """`count` is how many such items the new document has. Those that go may be from where the run cannot see."""
        if (self._has_gap or self._parent.run.settings.namespaces) and (lost := self._stored.unnamed - count) > 0:
            message = (
                f"Its configuration would lose {lost} of its items, and the run cannot see all that they may be from."
            )
            self._add_loss(count, message)

    def _check_served(self) -> None:
        settings = self._parent.run.settings
        loaded = {name.namespace for name in self._stored.texts} if settings.namespaces else ()
        if left_out := sorted(namespace for namespace in loaded if not settings.serves(namespace)):
            self._add_loss(left_out, f"It has loaded objects of {some_of(left_out)}, which namespaces leaves out.")

    def _add_loss(self, facts: object, message: str) -> None:
        version = self._stored.holder and self._stored.holder.metadata.get("resourceVersion")
        self._parent.losses.append(Loss("unload", [version, facts], message))

    def _position(self, candidate: Candidate) -> tuple[int, str]:
        return self._kinds.index(candidate.scope.kube_object.kind), candidate.scope.kube_object.key

    def _files_of(self, texts: Sequence[str]) -> dict[str, bytes]:
        names = re.findall(re.escape(self._parent.tls_folder) + r'/([-.\w]+)"?$', "".join(texts), re.MULTILINE)
        holder = own_holder(self._parent, "Secret", self._files_in) if names and self._files_in else None
        with suppress(ValueError):
            return {name: value for name in names if holder and (value := stored_value(holder, name)) is not None}
        return {}


def _stand_in(name: Name) -> KubeObject:
    return KubeObject(
        {"kind": name.kind, "metadata": {"namespace": name.namespace, "name": name.key.partition("/")[2]}}
    )


def _size(parts: Iterable[str | bytes]) -> int:
    return sum(map(len, parts))
