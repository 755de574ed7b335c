"""The order in which one task runs its sets: all are applied, and then pruned, so an object can move between them.

A set that deletes nothing needs one call of the module. From the first that would delete, the rest are previewed,
applied and pruned in three rounds.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Dict, NamedTuple, Optional

from ansible.module_utils.common.validation import check_type_int

from .._engine import too_many_deletions
from .._features.converge.turns import Step
from .sets import CLUSTER_CHOICE, continued, followed_by

Result = Dict[str, Any]
# It takes a set's options, the turn, and whether this is only a preview. With a turn, the result has one too.
RunSet = Callable[[Dict[str, Any], Optional[Dict[str, Any]], bool], Result]
_NO_INPUT = {"definition": [], "allow_empty": True}
_ABOUT_INPUT = (
    "src",
    "template",
    "kustomize",
    "helm",
    "api_version",
    "kind",
    "name",
    "rules",
    "validate_first",
    "return_objects",
)


class SharedLimit(NamedTuple):
    max_deletions: Any
    sets: Sequence[int]  # the positions of those that have no limit of their own


def shared_limit(common: Mapping[str, Any], sets: Sequence[Mapping[str, Any]]) -> SharedLimit | None:
    sharing = [index for index, own in enumerate(sets) if "max_deletions" not in own]
    return SharedLimit(common["max_deletions"], sharing) if common.get("max_deletions") is not None else None


def run_sets(sets: Sequence[dict[str, Any]], limit: SharedLimit | None, run: RunSet) -> list[Result]:
    """Return a result for each set that ran. A failure stops the later ones, and then none is pruned."""
    results: list[Result] = []
    with_leftovers = {}
    for index, options in enumerate(sets):
        result = run(options, {"step": Step.UNLESS_IT_DELETES.value} if len(sets) > 1 else None, False)
        findings = result.pop("turn", {})
        if findings.get("has_stopped") and not result.get("failed"):
            rest = _Rounds(dict(list(enumerate(sets))[index:]), limit, run).results()
            results += [continued(result, rest[0]), *rest[1:]]
            break
        results.append(result)
        if result.get("failed"):
            break
        if findings.get("has_leftovers"):
            with_leftovers[index] = findings
    for index, findings in with_leftovers.items():
        # A later set may have taken over a kept member, whose kind this set's parent must then cease to list.
        has_later_changes = any(each.get("changed") for each in results[index + 1 :])
        if has_later_changes and not any(each.get("failed") for each in results):
            results[index] = followed_by(results[index], _pruned(sets[index], findings, run))
    return results


def _pruned(options: Mapping[str, Any], findings: Mapping[str, Any], run: RunSet) -> Result:
    """Prune what an earlier call has found, and let the set's parent list only where the others are."""
    rest = {name: value for name, value in options.items() if name not in _ABOUT_INPUT}
    turn = {"step": Step.PRUNE.value, "to_prune": findings["to_prune"], "extent": findings["extent"]}
    result = run({**rest, **_NO_INPUT}, turn, False)
    result.pop("turn", None)
    return result


class _Rounds:
    def __init__(self, sets: Mapping[int, dict[str, Any]], limit: SharedLimit | None, run: RunSet) -> None:
        self._sets = sets
        self._limit = limit
        self._run = run
        self._findings: dict[int, dict[str, Any]] = {}

    def results(self) -> list[Result]:
        if len(self._sets) == 1:
            return [self._run(options, None, False) for options in self._sets.values()]
        for index, options in self._sets.items():
            preview = {name: value for name, value in options.items() if name != "max_deletions"}
            self._findings[index] = self._run(preview, {"step": Step.APPLY.value}, True).get("turn", {})
        if refusal := self._refusal():
            return [refusal]
        results: dict[int, Result] = {}
        for index, options in self._sets.items():
            turn = {"step": Step.APPLY.value, "wanted_later": self._wanted_beside(index)}
            results[index] = self._run(options, turn, False)
            self._findings[index] = results[index].pop("turn", {})
            if results[index].get("failed"):
                return list(results.values())
        # A preview that failed has not seen all that its set deletes.
        if refusal := self._refusal():
            results[min(results)].update(refusal, changed=results[min(results)]["changed"])
            return list(results.values())
        for index, options in self._sets.items():
            findings = self._findings[index]
            if findings.get("to_prune") or findings.get("has_leftovers"):
                pruned = _pruned(options, findings, self._run)
                results[index] = followed_by(results[index], pruned)
                if pruned.get("failed"):
                    break
        return list(results.values())

    def _wanted_beside(self, index: int) -> list[Any]:
        """Return the objects that the other sets apply to the same cluster."""
        return [
            identity
            for other, findings in self._findings.items()
            if other != index
            and all(self._sets[other].get(key) == self._sets[index].get(key) for key in CLUSTER_CHOICE)
            for identity in findings.get("wanted", [])
        ]

    def _refusal(self) -> Result | None:
        if self._limit is None:
            return None
        names = []
        for index in self._findings.keys() & set(self._limit.sets):
            wanted = set(map(tuple, self._wanted_beside(index)))
            deleted = (each for each in self._findings[index].get("to_delete", []) if tuple(each) not in wanted)
            names += [f"{kind} {namespace}/{name}".replace(" /", " ") for group, kind, namespace, name in deleted]
        limit = check_type_int(self._limit.max_deletions)
        if len(names) <= limit:
            return None
        error = too_many_deletions(names, limit)
        return {"changed": False, "failed": True, "reason": str(error.reason), "msg": str(error)}
