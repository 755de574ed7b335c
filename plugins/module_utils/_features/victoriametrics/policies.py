"""What may happen to a target that exists: whether it is ours, and what becomes of its labels and annotations."""

from __future__ import annotations

import hashlib
import json

from ..._base.data import Manifest, annotations_of, controller_of, dig, group_of, labels_of, with_labels, with_metadata
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import Ownership
from ..._base.reasons import Reason
from ..._engine import ObjectPolicy, SkipReason
from .emptiness import essence
from .rules import OWN_PREFIX, SOURCE_GROUP

FIELD_MANAGER = "steadystate-victoriametrics"
MARK = f"{OWN_PREFIX}converted-from"  # a label
IGNORE_ANNOTATION = "operator.victoriametrics.com/ignore-prometheus-updates"
STRATEGY_ANNOTATION = "operator.victoriametrics.com/merge-meta-strategy"
_OPERATOR_SDK = "operator-sdk/"
# Keys that say how the target itself is managed. No strategy removes them.
_UNTOUCHED = {"labels": (OWN_PREFIX,), "annotations": (OWN_PREFIX, _OPERATOR_SDK)}


def marked(converted: Manifest, kind: str) -> Manifest:
    annotations = {key: value for key, value in annotations_of(converted).items() if not key.startswith(_OPERATOR_SDK)}
    return with_labels(with_metadata(converted, annotations=annotations), {MARK: _mark(converted, kind)})


def is_ours(live: Manifest, kind: str) -> bool:
    return labels_of(live).get(MARK) == _mark(live, kind)


def _mark(target: Manifest, kind: str) -> str:
    """It fits one name in one namespace, so that a person's copy of a target is not pruned as ours."""
    identity = f"{target['metadata']['namespace']}/{target['metadata']['name']}"
    return f"{kind}.{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


class TargetGuard(ObjectPolicy):
    """Decides whether a target may be written at all."""

    def __init__(self, kind: str, adopt: bool = False) -> None:
        self._kind = kind
        self._adopt = adopt

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        annotations, owner = annotations_of(live), controller_of(live)
        if annotations.get(IGNORE_ANNOTATION) == "enabled":
            return SkipReason(Reason.IGNORED, f"It is annotated {IGNORE_ANNOTATION}: enabled.", warn=False)
        if owner and not self._is_the_source(owner, live):
            return SkipReason(
                Reason.CONTROLLED, f"{owner['kind']} {owner['name']} controls it, so it was left as it is."
            )
        if not is_ours(live, self._kind) and not self._adopt:
            advice = "Set adopt=true to take it over, once the operator's own converter is off."
            return SkipReason(Reason.NOT_OURS, f"It has no label {MARK} of its own, so it is someone else's. {advice}")
        return None

    def _is_the_source(self, owner: Manifest, live: Manifest) -> bool:
        """By name and not by UID, which changes when the source is made again."""
        is_namesake = (group_of(owner), owner["kind"], owner["name"]) == (
            SOURCE_GROUP,
            self._kind,
            live["metadata"]["name"],
        )
        return is_namesake and bool(owner.get("controller"))


class ConvertedPolicy(TargetGuard):
    """Keeps one target in step with its converted source."""

    def __init__(self, kind: str, adopt: bool, converted: Manifest) -> None:
        super().__init__(kind, adopt)
        self._converted = converted

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        """Leave out the keys that stay only because someone else set them, so that they can still change them."""
        owners = Ownership.of(live, FIELD_MANAGER)
        theirs = dig(owners.adopting(()).others, "f:metadata", default={}) if owners.has_others else {}
        fields = {
            field: {
                key: value
                for key, value in self._settled(field, live).items()
                if dig(self._converted, "metadata", field, key) == value
                or dig(theirs, f"f:{field}", f"f:{key}") is None
            }
            for field in _UNTOUCHED
        }
        return with_metadata(manifest, **fields)

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        references = [
            owner for owner in dig(live, "metadata", "ownerReferences", default=[]) if self._is_the_source(owner, live)
        ]
        return (
            all(self._settled(field, live) == dig(live, "metadata", field, default={}) for field in _UNTOUCHED)
            and references == dig(desired, "metadata", "ownerReferences", default=[])
            and (live.get("spec") == desired["spec"] or essence(live.get("spec") or {}) == desired["spec"])
        )

    def fields_to_remove(self, desired: Manifest, live: Manifest) -> FieldSet:
        keys = [
            (f"f:{field}", f"f:{key}")
            for field in _UNTOUCHED
            for key in dig(live, "metadata", field, default={}).keys() - self._settled(field, live).keys()
        ]
        current = [owner["uid"] for owner in dig(desired, "metadata", "ownerReferences", default=[])]
        if (owner := controller_of(live)) and self._is_the_source(owner, live) and owner["uid"] not in current:
            keys.append(("f:ownerReferences", "k:" + json.dumps({"uid": owner["uid"]}, separators=(",", ":"))))
        return fieldsets.union(fieldsets.from_keys(("f:metadata", *key)) for key in keys)

    def _settled(self, field: str, live: Manifest) -> dict[str, str]:
        """Return the labels, or the annotations, that the target must end with."""
        existing, converted = (dig(each, "metadata", field, default={}) for each in (live, self._converted))
        chosen = {
            "prefer-victoriametrics": existing,
            "merge-prometheus-priority": {**existing, **converted},
            "merge-victoriametrics-priority": {**converted, **existing},
        }.get(annotations_of(live).get(STRATEGY_ANNOTATION, ""), converted)
        untouched = {
            key: value for key, value in {**existing, **converted}.items() if key.startswith(_UNTOUCHED[field])
        }
        return {**chosen, **untouched}
