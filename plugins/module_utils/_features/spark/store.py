"""The ledger's ConfigMap: read whole, and replaced in one conditional write."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._base.data import Manifest, dig, labels_of, with_labels
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import CONFIG_MAPS
from ..._cluster.errors import ApiError
from .ledger import MAX_BYTES, Ledger, LedgerError, Settings, decode

FIELD_MANAGER = "steadystate-spark"
KEY = "ledger.json"
LABEL = "steadystate.k8s/ledger"
NEARLY_FULL = 0.8
_MAKE_ROOM = (
    "Each executor or application takes about 42 bytes, and a series never goes away. Delete finished ones, "
    "give groups of namespaces their own ledgers, or drop labels that differ by application."
)


class Overtaken(SteadyStateError):
    """Someone else wrote or deleted the ledger since it was read."""

    reason = Reason.CONFLICT


@dataclass(frozen=True)
class Stored:
    live: Manifest | None
    ledger: Ledger | None

    @property
    def text(self) -> str:
        return str(dig(self.live, "data", KEY, default=""))


@dataclass(frozen=True)
class LedgerStore:
    cluster: Cluster
    namespace: str
    name: str
    dry_run: bool = False

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def blank(self) -> Manifest:
        return CONFIG_MAPS.blank(self.namespace, self.name)

    def load(self, after_conflict: bool = False) -> Stored:
        read = self.cluster.get_current if after_conflict else self.cluster.get
        live = read(CONFIG_MAPS, self.namespace, self.name)
        # An empty ConfigMap made beforehand lets a Role name it, and do without `create`.
        if live is None or not (live.get("data") or live.get("binaryData") or LABEL in labels_of(live)):
            return Stored(live, None)
        try:
            if KEY not in (live.get("data") or {}):
                raise LedgerError(f"has no key {KEY}, so it is damaged or is no ledger")
            return Stored(live, decode(live["data"][KEY]))
        except LedgerError as error:
            remedy = "Upgrade the collection" if error.reason is Reason.LEDGER_TOO_NEW else "Restore it"
            raise LedgerError(
                f"The ledger, ConfigMap {self.title}, {error}. It was left as it is. "
                f"{remedy}, name another ledger, or delete it to start the counters again.",
                error.reason,
            ) from None

    def to_continue(self, stored: Stored, settings: Settings, warn: Callable[[str], None]) -> Ledger:
        """Return the stored ledger, or what of it still holds under these settings."""
        if stored.ledger is None:
            return Ledger.empty(settings)
        return stored.ledger.under(settings, lambda phrase: warn(f"The ledger {self.title} {phrase}."))

    def save(self, live: Manifest | None, text: str) -> Manifest:
        """Write the text, provided that the ConfigMap is still `live`. Raises Overtaken otherwise."""
        if len(text) > MAX_BYTES:
            raise LedgerError(
                f"The ledger {self.title} would take {len(text):,} bytes, and a ConfigMap holds {MAX_BYTES:,}. "
                f"It was left as it is. {_MAKE_ROOM}",
                Reason.LEDGER_FULL,
            )
        base = with_labels(live or self.blank, {LABEL: "spark-executors"})
        manifest = {**base, "data": {**(base.get("data") or {}), KEY: text}}
        send = self.cluster.update if live else self.cluster.create
        try:
            return send(CONFIG_MAPS, manifest, Write(FIELD_MANAGER, self.dry_run))
        except ApiError as error:
            if error.code != 409 and not (live and error.code == 404):
                raise SteadyStateError(f"The ledger {self.title} could not be saved: {error}", error.reason) from None
            if error.after_lost_answer and (now := self.load(after_conflict=True)).live and now.text == text:
                return now.live
            raise Overtaken(f"The ledger {self.title} keeps being written by someone else. Run again.") from None

    def size_warning(self, text: str) -> str | None:
        if len(text) < NEARLY_FULL * MAX_BYTES:
            return None
        return f"The ledger {self.title} is {len(text) / MAX_BYTES:.0%} full, and counting stops at 100%. {_MAKE_ROOM}"
