"""A rule's query must give series: it needs a `stats` pipe, and what follows must leave a number and no time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..syntax import Mistake, Release, quote
from .pipes import Pipe, Result
from .usage import AFTER_STATS

_GIVE_LABELS = ("row_any", "row_max", "row_min")
_REFUSES_TIME_SINCE = (1, 113)
# Each pipe after `stats` goes through all the fields.
MOST_FIELD_CHARACTERS = 10_000


def check_gives_series(pipes: Sequence[Pipe], release: Release) -> None:
    for pipe in pipes:
        _check_names(pipe)
    last = max((index for index, pipe in enumerate(pipes) if pipe.name == "stats"), default=None)
    if last is None:
        raise Mistake("it needs a stats pipe, such as `| stats count() as errors`", pipes[-1].offset if pipes else 0)
    stats = pipes[last]
    is_number = dict.fromkeys(stats.parts["BUCKETS"], False)  # by the field's name
    is_number.update({result.name: result.function not in _GIVE_LABELS for result in stats.parts["STATS"]})
    _check_count(stats, is_number)
    is_sorting = False
    for pipe in pipes[last + 1 :]:
        # The program folds these two into a sort that comes just before them.
        is_folded = is_sorting and pipe.name in ("limit", "offset")
        is_sorting = is_folded or pipe.name == "sort"
        if not is_folded and (pipe.name not in AFTER_STATS or AFTER_STATS[pipe.name] > release):
            raise Mistake(f"the pipe {pipe.name} cannot follow the last stats", pipe.offset)
        is_number = _after(pipe, is_number)
    if not any(is_number.values()):
        raise Mistake("no result of this stats is left in the end", stats.offset)
    if is_number.get("_time") is False and release >= _REFUSES_TIME_SINCE:
        raise Mistake("a rule cannot group by _time", stats.offset)


def _check_names(pipe: Pipe) -> None:
    results: list[Result] = [*pipe.parts["STATS"], *pipe.parts["RUNNING_STATS"]]
    taken = set(pipe.parts["BUCKETS"])
    for result in results:
        if result.name in taken:
            raise Mistake(f"two fields of this pipe are named {quote(result.name)}", pipe.offset)
        taken.add(result.name)


def _after(pipe: Pipe, fields: dict[str, bool]) -> dict[str, bool]:
    parts = pipe.parts
    if pipe.name in ("fields", "delete"):
        named = _matching(parts["BARE_PREFIXES"], fields)
        return {name: is_number for name, is_number in fields.items() if (name in named) == (pipe.name == "fields")}
    if pipe.name in ("copy", "rename"):
        for source, target in parts["PAIRS"]:
            _check_count(pipe, fields)
            fields = _moved(fields, source, target, keeps_source=pipe.name == "copy")
    elif pipe.name == "math":
        fields.update(dict.fromkeys(parts["FORMULAS"], True))
    elif pipe.name == "format":
        fields.update(dict.fromkeys(parts["RESULT"] or ["_msg"], False))
    elif pipe.name == "unpack_json":
        if not parts["PREFIXES"] or any(name.endswith("*") for name in parts["PREFIXES"]):
            raise Mistake("after stats, unpack_json must list its fields, with no *", pipe.offset)
        fields.update(dict.fromkeys(parts["PREFIXES"], False))
    elif pipe.name in ("running_stats", "total_stats"):
        labels = {name for name, is_number in fields.items() if not is_number}
        by = set(parts["FIELDS"])
        if by != labels - {"_time"} and not (pipe.name == "total_stats" and by <= labels):
            raise Mistake(f"{pipe.name} must be by the same fields as the stats before it", pipe.offset)
        fields.update({result.name: True for result in parts["RUNNING_STATS"]})
    _check_count(pipe, fields)
    return fields


def _check_count(pipe: Pipe, fields: dict[str, bool]) -> None:
    if sum(map(len, fields)) > MOST_FIELD_CHARACTERS:
        raise Mistake(f"the names of its results pass the limit of {MOST_FIELD_CHARACTERS:,} characters", pipe.offset)


def _matching(patterns: Iterable[str], fields: Iterable[str]) -> set[str]:
    whole = set(patterns)
    prefixes = tuple(pattern[:-1] for pattern in whole if pattern.endswith("*"))
    return {name for name in fields if name in whole or name.startswith(prefixes)}


def _moved(fields: dict[str, bool], source: str, target: str, keeps_source: bool) -> dict[str, bool]:
    sources, targets = _matching([source], fields), _matching([target], fields)
    kept = {
        name: is_number
        for name, is_number in fields.items()
        if (keeps_source or name not in sources) and not (is_number and name in targets)
    }
    if source.endswith("*") and target.endswith("*"):
        return {**kept, **{target[:-1] + name[len(source) - 1 :]: fields[name] for name in fields if name in sources}}
    return {**kept, target: any(fields[name] for name in sources)} if sources else kept
