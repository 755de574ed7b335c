"""Records in a set's parent which Helm releases its input has, since a release may have no member at all."""

from __future__ import annotations

from collections.abc import Iterable

from .parent import ApplySet

_KEY = "releases"  # in the parent's data, with one name on each line


def releases_in(members: ApplySet) -> list[str]:
    return members.data.get(_KEY, "").splitlines()


def record_releases(members: ApplySet, added: Iterable[str] = (), removed: Iterable[str] = ()) -> None:
    names = sorted({*releases_in(members), *added} - set(removed))
    if names != releases_in(members):
        members.update_data({_KEY: "\n".join(names) or None}, "the list of its releases changes")
