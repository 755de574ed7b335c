"""A release's history: one Secret for each revision, exactly as Helm stores it."""

from __future__ import annotations

import base64
import json
import time
import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from ...._base.data import Manifest, annotations_of, describe, dig, labels_of, uid_of
from ...._base.documents import MAX_INPUT_BYTES
from ...._base.errors import SteadyStateError
from ...._base.quick_dataclass import dataclass
from ...._base.reasons import Reason
from ...._cluster.client import Cluster
from ...._cluster.discovery import SECRETS
from ...._cluster.errors import ApiError
from ...._engine import Cause, Engine, Options, Target
from .revision import DEPLOYED, Revision

KEPT_REVISIONS = 10
_DIGEST = "steadystate.k8s/chart-digest"
_HOOKS_DONE = "steadystate.k8s/hooks-done"
# With csa, Helm 4 goes on from objects that another field manager owns. Helm 3 passes over the key.
_APPLY_METHOD = "apply_method"
_GZIP = 31  # zlib's name for that format
_HELMS_LABELS = ("name", "owner", "status", "version", "createdAt", "modifiedAt")


@dataclass(frozen=True)
class Record:
    revision: Revision
    hooks_done: frozenset[str] = frozenset()  # as `event/position`; Helm's own field cannot tell two events apart
    secret: Manifest | None = None  # None until it is stored

    @property
    def uid(self) -> str:
        return uid_of(self.secret) if self.secret else ""


class History:
    """It is listed once, by metadata, and a record is read when it is asked for."""

    def __init__(self, cluster: Cluster, options: Options, namespace: str, name: str) -> None:
        self.namespace = namespace
        self.name = name
        self._cluster = cluster
        self._dry_run = options.dry_run
        self._engine = Engine(cluster, replace(options, wait=False, max_deletions=None))
        try:
            found = cluster.list(SECRETS, namespace, f"owner=helm,name={name}", metadata_only=True).items
        except ApiError as error:
            raise self._failure("listed", error) from None
        numbers = ((labels_of(each).get("version", ""), each) for each in found if labels_of(each).get("name") == name)
        self._listed = {int(number): each for number, each in numbers if number.isdecimal()}
        self._records: dict[int, Record] = {}

    @property
    def numbers(self) -> list[int]:
        return sorted(self._listed)

    def with_status(self, *statuses: str) -> list[int]:
        return [number for number in self.numbers if labels_of(self._listed[number]).get("status") in statuses]

    def last(self) -> Record | None:
        return self.read(self.numbers[-1]) if self._listed else None

    def read(self, number: int, again: bool = False) -> Record | None:
        if again or number not in self._records:
            get = self._cluster.get_current if again else self._cluster.get
            try:
                secret = get(SECRETS, self.namespace, self._name_of(number))
            except ApiError as error:
                raise self._failure("read", error) from None
            if not secret:
                return None
            self._remember(_decoded(secret))
        return self._records[number]

    def create(self, record: Record) -> Record:
        """Whoever creates the next revision's record has it. Another run then meets a conflict, which is raised."""
        earlier = labels_of(self._listed[self.numbers[-1]]) if self._listed else {}
        content = _content(record)
        # Helm hands the labels that a user gave the release on to each revision.
        labels = {key: value for key, value in earlier.items() if key not in _HELMS_LABELS}
        secret = {"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", **content}
        secret["metadata"] = {
            "name": self._name_of(record.revision.number),
            "namespace": self.namespace,
            "resourceVersion": "1",
            "labels": {**labels, **content["metadata"]["labels"]},
            "annotations": {key: value for key, value in content["metadata"]["annotations"].items() if value},
        }
        try:
            return self._remember(replace(record, secret=self._engine.store(SECRETS, secret)))
        except ApiError as error:
            if error.is_stale:
                raise
            if self._dry_run and error.code == 404:  # The objects say whether their namespace is yet to come.
                return self._remember(record)
            raise self._failure("written", error) from None

    def update(self, number: int, change: Callable[[Record], Record | None]) -> Record:
        """Store what `change` makes of the record. It is asked again if another run has written first."""
        known = self.read(number)
        latest = [known]

        def patch_for(secret: Manifest) -> Manifest | None:
            record = known if known and secret is known.secret else _decoded(secret)
            latest[0] = (changed := change(record)) or record
            return _content(changed) if changed else None

        if known and self._dry_run:
            return self._remember(change(known) or known)
        outcome = self._engine.edit(SECRETS, known.secret, patch_for) if known and known.secret else None
        if outcome and outcome.error:
            raise self._failure("written", outcome.error) if isinstance(outcome.error, ApiError) else outcome.error
        if not (outcome and outcome.live and latest[0]):
            raise SteadyStateError(
                f"The release {self.name} was uninstalled while this run worked on it.", Reason.CONFLICT
            )
        return self._remember(replace(latest[0], secret=outcome.live))

    def leave_server_side_apply(self) -> bool:
        """Helm 4 upgrades from a revision, or rolls back to it, as it once applied it. Our fields would then conflict.

        The latest revision goes last, so that a run that is killed starts over. Return whether any was rewritten.
        """

        def rewritten(record: Record) -> Record | None:
            release = record.revision.release
            if release.get(_APPLY_METHOD) != "ssa":
                return None
            return replace(record, revision=replace(record.revision, release={**release, _APPLY_METHOD: "csa"}))

        last = self.last()
        if not last or not rewritten(last):
            return False
        for number in self.numbers:
            self.update(number, rewritten)
        return True

    def trim(self, spared: Collection[int]) -> None:
        """Delete the oldest revisions that are too many, but never one that is deployed."""
        oldest = [each for each in self.numbers if each not in (*spared, *self.with_status(DEPLOYED))]
        self.delete(oldest[: max(len(self._listed) - KEPT_REVISIONS, 0)])

    def delete(self, numbers: Collection[int]) -> None:
        """The oldest goes first, so a run that is killed leaves the latest."""
        for number in () if self._dry_run else sorted(numbers):
            secret = self._listed.pop(number)
            self._engine.delete([Target(SECRETS, secret, secret)], Cause.ABSENT).raise_first_error()

    def _remember(self, record: Record) -> Record:
        number = record.revision.number
        self._records[number] = record
        if record.secret:
            self._listed[number] = {key: record.secret[key] for key in ("apiVersion", "kind", "metadata")}
        return record

    def _name_of(self, number: int) -> str:
        return f"sh.helm.release.v1.{self.name}.v{number}"

    def _failure(self, verb: str, error: ApiError) -> SteadyStateError:
        advice = " Allow get, list, create, patch and delete on secrets there." if error.code == 403 else ""
        return SteadyStateError(
            f"The record of the release {self.name} in {self.namespace} cannot be {verb}: {error}.{advice}",
            error.reason,
        )


def _content(record: Record) -> Manifest:
    """Return the fields of the Secret that follow from the record, as a merge patch."""
    revision = record.revision
    text = json.dumps({**revision.release, _APPLY_METHOD: "csa"}, separators=(",", ":"))
    packed = base64.b64encode(zlib.compress(text.encode(), 9, _GZIP))
    labels = {"name": revision.name, "owner": "helm", "status": revision.status, "version": str(revision.number)}
    annotations = {_DIGEST: revision.digest or None, _HOOKS_DONE: ",".join(sorted(record.hooks_done)) or None}
    return {
        "metadata": {"labels": {**labels, "modifiedAt": str(int(time.time()))}, "annotations": annotations},
        "data": {"release": base64.b64encode(packed).decode()},
    }


def _decoded(secret: Manifest) -> Record:
    try:
        data = base64.b64decode(base64.b64decode(secret["data"]["release"]))
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(_GZIP).decompress(data, MAX_INPUT_BYTES)
        release = json.loads(data)
        is_whole = _is_release(release) and str(release["version"]) == labels_of(secret).get("version")
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError, zlib.error):
        is_whole = False
    if not is_whole:
        raise SteadyStateError(
            f"{describe(secret)} is damaged: it holds no Helm release. Restore it, or delete it to go on from the "
            "revision before.",
            Reason.RECORD_DAMAGED,
        )
    annotations = annotations_of(secret)
    done = frozenset(filter(None, annotations.get(_HOOKS_DONE, "").split(",")))
    return Record(Revision(release, annotations.get(_DIGEST, ""), describe(secret)), done, secret)


def _is_release(release: Any) -> bool:
    files = [each for key in ("templates", "files") for each in release["chart"].get(key) or []]
    texts = [
        *(release["name"], dig(release, "info", "status"), release.get("manifest", "")),
        *(hook[key] for hook in release.get("hooks") or [] for key in ("path", "manifest")),
        *(event for hook in release.get("hooks") or [] for event in hook["events"]),
        *(each["name"] for each in files),
    ]
    return isinstance(release["version"], int) and all(isinstance(text, str) for text in texts)
