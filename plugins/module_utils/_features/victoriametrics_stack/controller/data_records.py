"""What a database's claims and its workload say of each other, so that either can be missed.

A claim outlives its parent, and so records how its data was kept. A StatefulSet makes a lost claim again, empty, and so
a workload records the uids of its claims.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...._base.data import Manifest, annotations_of, uid_of
from .databases import Keeping

DATA = "steadystate.k8s/data"
CLAIMS = "steadystate.k8s/claims"
RECORDS_MANAGER = "steadystate-victoriametrics-records"
_VERSION = 1


class DataRecord(NamedTuple):
    keeping: Keeping | None  # None if the claim was out of use before it got a record
    is_in_use: bool
    image_before: str = ""  # until a run has seen the present image start

    @property
    def text(self) -> str:
        before = {"imageBefore": self.image_before} if self.image_before else {}
        return _written({**(self.keeping._asdict() if self.keeping else {}), "inUse": self.is_in_use, **before})


def data_record_of(claim: Manifest) -> DataRecord | None:
    """One that cannot be read counts as missing, which makes the guard no less careful."""
    fields = _read(claim, DATA)
    image, folder, limits = (fields.get(name) for name in Keeping._fields)
    if not isinstance(fields.get("inUse"), bool):
        return None
    is_whole = isinstance(image, str) and isinstance(folder, str) and isinstance(limits, dict)
    if not is_whole or not all(map(_is_texts, fields["limits"].values())):
        return None if fields["inUse"] else DataRecord(None, False)
    keeping = Keeping(fields["image"], fields["folder"], fields["limits"])
    return DataRecord(keeping, fields["inUse"], str(fields.get("imageBefore", "")))


def claim_uids_of(workload: Manifest) -> Manifest:
    uids = _read(workload, CLAIMS).get("uids")
    return uids if isinstance(uids, dict) else {}


def claim_uids_text(claims: Mapping[str, Manifest]) -> str:
    return _written({"uids": {name: uid_of(claim) for name, claim in claims.items()}})


def _is_texts(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(each, str) for each in values)


def _written(fields: Manifest) -> str:
    return json.dumps({"version": _VERSION, **fields}, sort_keys=True, separators=(",", ":"))


def _read(live: Manifest, annotation: str) -> Manifest:
    try:
        fields = json.loads(annotations_of(live).get(annotation, "{}"))
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
