"""Reads a query's pipes by their usages, and keeps the fields that each of them names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ..syntax import Mistake, Release, quote
from . import usage, values
from .filters import FilterParser

_ENDS_A_TERM = ("^", "*", "/", "%", "+", "-")
_STARTS_WITH_PARENTHESIS = ("ORDER", "FIELDS", "BUCKETS")
_VALUES: dict[str, tuple[str, Callable[[str], bool]]] = {
    "AMOUNT": ("a whole number", values.is_amount),
    **dict.fromkeys(("COUNT", "LIMIT", "OFFSET"), ("a whole number", values.is_count)),
    "DURATION": ("a duration, such as 5m,", values.is_duration),
    "LINES": ("a number of lines", values.is_not_negative),
    "POSITIVE_AMOUNT": ("a number above 0", lambda text: values.is_amount(text) and not values.is_zero(text)),
    "POSITIVE_COUNT": ("a whole number above 0", values.is_positive_count),
    "SHARE": ("a number from 0 to 1", values.is_share),
    "TOP": ("a number above 0", values.is_at_least_one),
    "TRUTH": ("true or false", values.is_truth),
}


@dataclass
class Pipe:
    name: str
    offset: int
    parts: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))  # by their names in the usage


class Result(NamedTuple):
    name: str
    function: str


class _Clause(NamedTuple):
    bracket: str  # empty if it is required
    alternatives: list[list[str]]
    keywords_after: frozenset[str]  # that start a clause. An optional value does not take one for itself.


@cache
def _clauses(text: str, release: Release) -> list[_Clause]:
    clauses: list[_Clause] = []
    keywords: frozenset[str] = frozenset()
    for bracket, inside, step in reversed(re.findall(r"([\[{])(.*?)[\]}]|(\S+)", text)):
        alternatives = [steps for each in (inside or step).split(" / ") if (steps := _steps_in(each, release))]
        clauses.insert(0, _Clause(bracket, alternatives, keywords))
        firsts = ("(" if steps[0] in _STARTS_WITH_PARENTHESIS else steps[0] for steps in alternatives)
        keywords = keywords.union(firsts)
    return clauses


def _steps_in(alternative: str, release: Release) -> list[str]:
    steps = alternative.split()
    if not steps[0][0].isdigit():
        return steps
    return steps[1:] if tuple(map(int, steps[0].split("."))) <= release else []


class QueryParser(FilterParser):
    def whole(self) -> list[Pipe]:
        pipes = self._query()
        self.expect("", "'|' or the end")
        return pipes

    def _query(self) -> list[Pipe]:
        self.descend()
        if self.take("options"):
            self.in_parentheses(self._option)
        self.filters()
        pipes = []
        while self.take("|"):
            pipes.append(self._pipe())
        self.take_end_of_query()
        self.ascend()
        return pipes

    def _option(self) -> None:
        if not self.tokens[self.index].islower():
            self.fail_for_want_of("an option's name in lower case")
        self._call("option", usage.OPTIONS, usage.OPTION_USAGES)

    def subquery_of_one_field(self) -> None:
        start = self.index
        if self.words[start : start + 3] == ["(", "*", ")"]:
            self.index += 3
            return
        last = self._read_subquery()[-1:]
        fields = [*last[0].parts["KEYS"], *last[0].parts["BARE_PREFIXES"]] if last else []
        if len(fields) != 1 or last[0].name not in ("fields", "uniq") or fields[0].endswith("*"):
            self.fail("this query must end in a `fields` or `uniq` pipe with one field", start)

    def _pipe(self) -> Pipe:
        offset = self.offset_of(self.index)
        if self.knows(usage.PIPES):
            name = self.take_known("pipe", usage.PIPES)
        elif self._is_at_stats():
            name = "stats"
        elif self._is_at_filter():
            name = "filter"
        else:
            self.fail_for_unknown("pipe", {**usage.PIPES, **usage.STATS_FUNCTIONS})
        pipe = Pipe(usage.SYNONYMS.get(name, name), offset)
        self._follow(usage.PIPE_USAGES[name], pipe.parts)
        if not self.is_at_end:
            self.fail_for_want_of("'|' or the end")
        if pipe.name == "sort":
            _check_sort(pipe)
        return pipe

    def _is_at_stats(self) -> bool:
        if self.has("strict pipes"):
            return self.word in ("by", "(") or self.knows(usage.STATS_FUNCTIONS)
        start = self.index
        self.take("by")
        self.succeeds(self._read_buckets)
        is_at_function = self.knows(usage.STATS_FUNCTIONS) and self.words[self.index + 1] == "("
        self.index = start
        return is_at_function

    def _is_at_filter(self) -> bool:
        if not self.has("strict pipes") or self.word == "not" or not re.match(r"\w", self.word):
            return True
        start = self.index
        has_field = self.succeeds(lambda: self.text((":",))) and self.word == ":"
        self.index = start
        return has_field

    # Following a usage

    def _call(self, what: str, table: Mapping[str, Release], usages: Mapping[str, str]) -> str:
        name = self.take_known(what, table)
        self._follow(usages[name], defaultdict(list))
        return name

    def _follow(self, text: str, parts: dict[str, list[Any]]) -> None:
        for clause in _clauses(text, self.release):
            if not clause.bracket:
                self._steps(clause.alternatives[0], parts)
            while clause.bracket and (steps := self._alternative(clause)):
                self._steps(steps, parts)
                if clause.bracket == "[":
                    break

    def _alternative(self, clause: _Clause) -> Sequence[str]:
        return next((steps for steps in clause.alternatives if self._can_start(steps[0], clause)), ())

    def _can_start(self, step: str, clause: _Clause) -> bool:
        if not step.isupper():
            return self.word in step.split("|")
        if step in _STARTS_WITH_PARENTHESIS:
            return self.word == "("
        if step == "TOP":
            return values.starts_as_number(self.word)
        return not self.is_at_end and self.word not in clause.keywords_after

    def _steps(self, steps: Sequence[str], parts: dict[str, list[Any]]) -> None:
        for step in steps:
            if step in _VALUES:
                parts[step].append(self.value(*_VALUES[step]))
            elif step.isupper():
                parts[step] += getattr(self, f"_read_{step.lower()}")() or ()
            elif self.word in (keywords := step.rstrip("?").split("|")):
                self.index += 1
            elif not step.endswith("?"):
                self.fail_for_want_of(" or ".join(map(quote, keywords)))

    # What the usages name in capitals

    def _read_text(self) -> list[str]:
        return [self.text()]

    _read_result = _read_text

    def _read_regex(self) -> None:
        self.regex()

    def _read_filters(self) -> None:
        self.filters()

    def _read_condition(self) -> None:
        self.expect("(")
        if self.word != ")":
            self.filters()
            self.take_end_of_query()
        self.expect(")")

    def _read_subquery(self) -> list[Pipe]:
        if self.has("rows") and self.take("rows"):
            self._rows()
            return []
        self.expect("(")
        pipes = self._query()
        self.expect(")")
        return pipes

    def _rows(self) -> None:
        self.expect("(")
        while not self.take(")"):
            self.expect("{")
            while not self.take("}"):
                self.text((":",))
                self._steps([":|=", "TEXT", ",?"], defaultdict(list))
            self.take(",")

    def _read_field(self) -> list[str]:
        return [self.field()]

    def _read_one_field(self) -> None:
        has_parenthesis = self.take("(")
        self.text()
        if has_parenthesis:
            self.expect(")")

    def _read_fields(self) -> list[str]:
        return self.in_parentheses(self.field)

    def _read_some_fields(self) -> list[str]:
        return self._not_empty(self._read_fields())

    def _read_keys(self) -> list[str]:
        if self.word in ("hits", "rank", "filter", "with", "limit"):
            self.fail_for_want_of("a field's name")
        return self._read_some_fields() if self.word == "(" else self.with_commas(self.field)

    def _read_prefixes(self) -> list[str]:
        return self.in_parentheses(self.field_or_prefix)

    def _read_some_prefixes(self) -> list[str]:
        return self._not_empty(self._read_prefixes())

    def _read_bare_prefixes(self) -> list[str]:
        return self.with_commas(self.field_or_prefix)

    def _read_more_prefixes(self) -> None:
        while self.take(",") and self.word != ")":
            self.field_or_prefix()

    def _not_empty(self, fields: list[str]) -> list[str]:
        if not fields:
            self.fail("at least one field must come here", self.index - 1)
        return fields

    def _read_pairs(self) -> list[tuple[str, str]]:
        def pair() -> tuple[str, str]:
            source = self.field_or_prefix()
            self.take("as")
            return source, self.field_or_prefix()

        return self.with_commas(pair)

    def _read_order(self) -> None:
        self.in_parentheses(lambda: self._steps(["TEXT", "asc|desc?"], defaultdict(list)))

    def _read_rank(self) -> None:
        if self.take("as") or not (self.is_at_end or self.word == "limit"):
            self.text()

    def _read_format(self) -> None:
        self.value("a text whose <fields> are closed", _is_format)

    def _read_pattern(self) -> None:
        self.value("a pattern with a <field>, and with text between any two,", _is_pattern)

    def _read_naming_regex(self) -> None:
        if not re.search(r"\(\?P?<", self.regex()):
            self.fail("the regular expression needs a group with a name, as in (?P<user>...)", self.index - 1)

    def _read_buckets(self) -> list[str]:
        def bucket() -> str:
            name = self.text((":",))
            if self.take(":"):
                self.value("the size of a bucket", values.is_bucket)
                if self.take("offset"):
                    self.value("a number or a duration", values.is_quantity)
            return name

        return self.in_parentheses(bucket)

    def _read_stats(self) -> list[Result]:
        return [result for results in self.with_commas(self._stat) for result in results]

    def _stat(self) -> list[Result]:
        start = self.index
        function = self._call("stats function", usage.STATS_FUNCTIONS, usage.STATS_USAGES)
        if self.has("switch") and self.take("switch"):
            return [Result(name, function) for name in self._not_empty(self.in_parentheses(self._case))]
        if self.take("if"):
            self._read_condition()
        return [Result(self._result_name(start), function)]

    def _case(self) -> str:
        if not self.take("default"):
            self._steps(["case|if", "CONDITION"], defaultdict(list))
        self.take("as")
        return self.text()

    def _read_running_stats(self) -> list[Result]:
        def stat() -> Result:
            start = self.index
            function = self._call("function", usage.RUNNING_FUNCTIONS, usage.RUNNING_USAGES)
            return Result(self._result_name(start), function)

        return self.with_commas(stat)

    def _result_name(self, start: int) -> str:
        """A result that is given no name is named after its own text."""
        if self.is_at_end or self.word == ",":
            return "".join(self.tokens[start : self.index]).replace("()", "(*)")
        self.take("as")
        return self.text()

    def _read_formulas(self) -> list[str]:
        def formula() -> str:
            start = self.index
            self._sum()
            return self._result_name(start)

        return self.with_commas(formula)

    def _sum(self) -> None:
        self.descend()
        self._term()
        while self.tokens[self.index] in usage.MATH_OPERATORS:
            self.index += 1
            self._term()
        self.ascend()

    def _term(self) -> None:
        while self.word in ("-", "+"):
            self.index += 1
        start = self.index
        if self.take("("):
            self._sum()
            self.expect(")")
        elif self.knows(usage.MATH_FUNCTIONS) or self.words[start + 1] == "(":
            name = self.take_known("function", usage.MATH_FUNCTIONS)
            count = len(self.in_parentheses(self._sum))
            if count not in usage.MATH_ARGUMENTS.get(name, (1,)):
                self.fail(f"{name} cannot take {count} arguments", start)
        elif values.starts_as_number(self.word):
            self.value("a number", values.is_number, _ENDS_A_TERM)
        else:
            self.text(_ENDS_A_TERM)


def _check_sort(pipe: Pipe) -> None:
    if len(pipe.parts["LIMIT"]) > 1 or len(pipe.parts["OFFSET"]) > 1:
        raise Mistake("a sort takes one limit and one offset", pipe.offset)
    if pipe.parts["FIELDS"] and all(map(values.is_zero, pipe.parts["LIMIT"])):
        raise Mistake("a sort with a partition needs a limit", pipe.offset)


def _is_format(text: str) -> bool:
    fields = values.fields_in_pattern(text)
    return fields is not None and not any(name.endswith("*") for name in fields)


def _is_pattern(text: str) -> bool:
    return _is_format(text) and any(values.fields_in_pattern(text) or ()) and not re.search("<[^<>]*><", text)
