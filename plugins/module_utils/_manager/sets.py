"""Several sets for converge: the options that each one gets, and their results as one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .._base.errors import InputError
from .._engine import WRITES
from .._features.converge.turns import FOR_ACTION
from .outcomes import status_of

# If two sets had the same manifests or the same name, they would take each other's objects.
_NEVER_COMMON = ("definition", "src", "template", "kustomize", "helm", "name", "apply_set")
CLUSTER_CHOICE = ("kubeconfig", "context", "host")


def label(index: int) -> str:
    return f"converge_sets[{index}]"


def options_of_sets(
    sets: Sequence[Mapping[str, Any]], common: Mapping[str, Any], is_cluster_chosen: bool
) -> list[dict[str, Any]]:
    if shared := [name for name in _NEVER_COMMON if common.get(name)]:
        raise InputError(f"converge_{shared[0]} cannot be combined with converge_sets. Move it into one of the sets.")
    for index, own in enumerate(sets):
        if "expect_plan" in own:
            raise InputError(f"{label(index)}: one plan stands for all the sets. Give it as converge_expect_plan.")
        if is_cluster_chosen and (given := [name for name in CLUSTER_CHOICE if own.get(name)]):
            raise InputError(
                f"{label(index)}: {given[0]} cannot be combined with reconcile_kubeconfig or reconcile_context."
            )
    inherited = {name: value for name, value in common.items() if name not in (*_NEVER_COMMON, "expect_plan")}
    options = [{**inherited, **own} for own in sets]
    _raise_if_one_prunes_another(options)
    return options


def sets_in_arguments(arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return each set's options, from arguments of converge_sets that have not been checked."""
    sets, common = arguments.get("sets") or [{}], arguments.get("common") or {}
    if not isinstance(sets, list) or not all(isinstance(each, Mapping) for each in (common, *sets)):
        return []
    return [{**arguments, **common, **own} for own in sets]


def continued(stopped: Mapping[str, Any], whole: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's result, with what an earlier call wrote before it stopped. The run found those unchanged."""
    written = [
        row for row in stopped.get("changes", []) if row["action"] in WRITES and row not in whole.get("changes", [])
    ]
    summary = Counter(row["action"] for row in written)
    earlier = {"changed": bool(written), "changes": written, "summary": {**summary, "unchanged": -len(written)}}
    earlier.update(
        {
            key: stopped[key]
            for key in ("api", "seconds", "diff", FOR_ACTION)
            if key in stopped and (written or key != "diff")
        }
    )
    return followed_by(earlier, whole) if "summary" in whole else dict(whole)


def followed_by(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = _combined(earlier, later)
    return {**result, "seconds": round(result["seconds"], 3)} if "seconds" in result else result


def merged(options: Sequence[Mapping[str, Any]], results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """`results` has one entry for each set that ran. Only one can have failed."""
    result: dict[str, Any] = reduce(_combined, results, {})
    result["seconds"] = round(result.get("seconds", 0), 3)
    if "warnings" in result:
        result["warnings"] = list(dict.fromkeys(result["warnings"]))
    left_out = len(options) - len(results)
    if result.get("failed"):
        rest = f"\nLater sets that were not run: {left_out}." if left_out else ""
        index = next(index for index, each in enumerate(results) if each.get("failed"))
        result["msg"] = f"{label(index)}: {results[index].get('msg', '')}{rest}"
    result["sets"] = [
        {"apply_set": own.get("apply_set"), "status": status_of(outcome), "summary": outcome.get("summary", {})}
        for own, outcome in zip(options, [*results, *[{}] * left_out])
    ]
    return result


def _raise_if_one_prunes_another(options: Sequence[Mapping[str, Any]]) -> None:
    for index, later in enumerate(options):
        for earlier_index, earlier in enumerate(options[:index]):
            is_same = all(later.get(key) == earlier.get(key) for key in ("apply_set", "namespace", *CLUSTER_CHOICE))
            prunes = any(boolean(each.get("prune"), strict=False) for each in (earlier, later))
            if later.get("apply_set") and is_same and prunes:
                raise InputError(
                    f"{label(index)} has the apply_set of {label(earlier_index)}, so one would prune the other's "
                    "objects. Give each an apply_set of its own."
                )


def _combined(earlier: Any, later: Any) -> Any:
    """Counts are added, lists joined, and a flag is set if either has it. Of two texts the later one is kept."""
    if isinstance(earlier, Mapping) and isinstance(later, Mapping):
        return {**earlier, **{key: _combined(earlier.get(key), value) for key, value in later.items()}}
    if isinstance(earlier, bool):
        return earlier or later
    if isinstance(earlier, (int, float, list)):
        return earlier + later
    return later
