"""Checks MetricsQL as vmalert and vmagent parse it, in one pass and without building a tree.

    expression = operand {OPERATOR [bool] [on NAMES [group_left [NAMES] [prefix STRING]]] {fill(NUMBER)} operand}
    operand    = WITH (NAME [NAMES] = expression, ...) expression
               | primary [[WINDOW:STEP]] [offset DURATION] [@ primary]
    primary    = NUMBER | DURATION | STRING | selector | NAME (expression, ...) | (expression, ...) | SIGN operand

Precedence decides nothing about validity, so it is ignored. A WITH template is only skimmed where it is defined, and
is read again wherever it is used, because the program too finds the mistakes of meaning only there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import TypeVar

from . import metricsql_tokens as lexicon
from .go_literals import BAD_ESCAPE
from .metricsql_functions import AGGREGATES, BUILT_IN_TEMPLATES, CHECKS_FUNCTIONS_SINCE, FUNCTIONS
from .metricsql_tokens import NOT_NAME_STARTS, NUMBER_STARTS, QUOTES, name_in
from .metricsql_values import NO_NAMES, OPERATION, OTHER, Argument, Names, Template, Value
from .regexes import anchored_fault, unanchored_fault
from .syntax import Cursor, Mistake, Release, Verdict, quote, too_new, verdict_on, why_unknown

T = TypeVar("T")

# Templates that use each other can double an expression at each level, which would exhaust the program's memory.
MOST_GROWTH = 32

_COMPARISONS = frozenset(["==", "!=", ">", "<", ">=", "<="])
_LOGICAL = frozenset(["and", "or", "unless"])
_SET_OPERATORS = _LOGICAL | {"if", "ifnot", "default"}
_OPERATORS = _COMPARISONS | _SET_OPERATORS | {"+", "-", "*", "/", "%", "^", "atan2"}
_MATCHES = frozenset(["=", "!=", "=~", "!~"])
_MATCHINGS = ("on", "ignoring")
_JOINS = ("group_left", "group_right")
_FILLS = ("fill", "fill_left", "fill_right")
_GROUPINGS = ("by", "without")
_MODIFIERS = frozenset(["bool", *_MATCHINGS, *_FILLS])
_SUFFIXES = frozenset(["[", "@", "offset"])
_KEEP_NAMES = "keep_metric_names"

_QUOTED_LABELS_SINCE = (1, 111)
_QUOTED_GROUPING_SINCE = (1, 117)
_METRIC_FOR_EACH_ALTERNATIVE_SINCE = (1, 117)
_FILL_SINCE = (1, 148)


def expression_verdict(text: str, release: Release) -> Verdict | None:
    return verdict_on(text, "MetricsQL", lambda: _Parser(text, release).whole())


def selector_verdict(text: str, release: Release) -> Verdict | None:
    """For the `if` of a relabel rule, and the like."""

    def check() -> None:
        value = _Parser(text, release, also_unanchored=True).whole(checks_functions=False)
        if value.kind != "selector" or value.has_window:
            example = 'up{job="web"}'
            raise Mistake(f"it must be no more than a name and labels, as in {example}", 0)

    return verdict_on(text, "a series selector", check)


class _Parser(Cursor):
    def __init__(self, text: str, release: Release, also_unanchored: bool = False) -> None:
        super().__init__(text, lexicon.TOKEN, comment="#")
        self._release = release
        self._also_unanchored = also_unanchored
        self._names = NO_NAMES
        self._is_skimming = False
        self._unknown_function: int | None = None
        self._growth = 0
        self._most_growth = MOST_GROWTH * len(text)
        self._ends: list[int] = []
        if not text.isascii():
            self._check_names()

    def whole(self, checks_functions: bool = True) -> Value:
        value = self._expression()
        self.expect("", "an operator or the end")
        if checks_functions and self._unknown_function is not None and self._release >= CHECKS_FUNCTIONS_SINCE:
            name = name_in(self.words[self._unknown_function])
            known = {**FUNCTIONS, **dict.fromkeys(BUILT_IN_TEMPLATES.keys() - {name}, (0, 0))}
            reason = why_unknown("function", name, known, self._release)
            raise Mistake(reason, self.offset_of(self._unknown_function), is_unknown_name=True)
        return value

    def keywords(self) -> Iterable[str]:
        return [*_SET_OPERATORS, *_MODIFIERS, *_JOINS, *_GROUPINGS, "offset", "limit", _KEEP_NAMES]

    def _check_names(self) -> None:
        for index, token in enumerate(self.tokens):
            if token[:1] not in NOT_NAME_STARTS and lexicon.has_foreign_character(token):
                self.fail(f"{quote(token)} has a character that a name cannot have", index)

    # Operators

    def _expression(self) -> Value:
        first = self._operand()
        if self.words[self.index] not in _OPERATORS:
            return first
        is_text = first.is_just("string")
        parts = [first.text]
        while (operator := self.words[self.index]) in _OPERATORS:
            self.index += 1
            if self.words[self.index] in _MODIFIERS:
                self._modifiers(operator)
            right = self._operand()
            self.take(_KEEP_NAMES)
            is_text = is_text and operator == "+" and right.is_just("string")
            parts.append(right.text)
        return Value("string", "".join(parts), is_operation=True) if is_text else OPERATION

    def _modifiers(self, operator: str) -> None:
        if self.words[self.index] == "bool":
            self._take_if(operator in _COMPARISONS, operator)
        if self.words[self.index] in _MATCHINGS:
            self.index += 1
            self._labels()
            if self.words[self.index] in _JOINS:
                self._take_if(operator not in _LOGICAL, operator)
                self._join()
        while self.words[self.index] in _FILLS and self._release >= _FILL_SINCE:
            if operator not in _SET_OPERATORS and self.tokens[self.index + 1] != "(":
                break  # a metric of that name
            self._take_if(operator not in _SET_OPERATORS, operator)
            self.expect("(")
            self.take("-")
            if not self._is_number():
                self.fail_for_want_of("a number")
            self.index += 1
            self.expect(")")

    def _take_if(self, is_allowed: bool, operator: str) -> None:
        if not is_allowed:
            self.fail(f"{self.words[self.index]} cannot follow {operator}")
        self.index += 1

    def _join(self) -> None:
        if self.tokens[self.index : self.index + 3] == ["(", "*", ")"]:
            self.index += 3
        elif self.tokens[self.index] == "(":
            self._labels()
        if self.take("prefix"):
            self._string()

    def _labels(self) -> None:
        start = self.index
        for label in self._list_of(self._label):
            if self._names is not NO_NAMES and not self._is_skimming and not self._can_stand_for_labels(label):
                self.fail(f"the template {quote(label)} cannot stand for labels", start)

    def _label(self) -> str:
        token = self.tokens[self.index]
        if token[:1] in QUOTES and lexicon.starts_as_name(token[1:-1]):
            self._needs("a label's name in quotes", _QUOTED_GROUPING_SINCE)
            token = token[1:-1]
        elif token[:1] in NOT_NAME_STARTS:
            self.fail_for_want_of("a label's name")
        self.index += 1
        return name_in(token)

    def _list_of(self, read: Callable[[], T]) -> list[T]:
        """A comma may follow the last item."""
        self.expect("(")
        items = []
        while self.tokens[self.index] != ")":
            items.append(read())
            if self.tokens[self.index] != ")":
                self.expect(",", "a comma or ')'")
        self.index += 1
        return items

    def _needs(self, what: str, since: Release) -> None:
        if self._release < since:
            self.fail(too_new(what, since, self._release))

    # Operands

    def _operand(self) -> Value:
        self.descend()
        if self.words[self.index] == "with" and self.tokens[self.index + 1] == "(":
            value = self._with()
        else:
            value = self._primary()
            if self.words[self.index] in _SUFFIXES:
                self._suffixes()
                value = value._replace(has_window=True, is_operation=False) if value.is_just("selector") else OTHER
        self.ascend()
        return value

    def _primary(self) -> Value:
        token = self.tokens[self.index]
        first = token[:1]
        if first in NUMBER_STARTS or self.words[self.index] in ("inf", "nan"):
            kind = "duration" if lexicon.is_duration(token) else "number"
            if kind == "number" and not self._is_number():
                self.fail(f"{quote(token)} is neither a number nor a duration")
            self.index += 1
            return Value(kind, token)
        if first not in NOT_NAME_STARTS:
            return self._named()
        if first in QUOTES:
            return Value("string", self._string())
        if token == "(":
            return self._parentheses()
        if token == "{":
            return self._selector()
        if token not in ("+", "-"):
            self.fail_for_want_of("a metric, a function, a number or a string")
        self.index += 1
        value = self._operand()
        return value if token == "+" else OPERATION

    def _is_number(self) -> bool:
        return self.words[self.index] in ("inf", "nan") or lexicon.is_number(self.tokens[self.index])

    def _parentheses(self) -> Value:
        values = self._list_of(self._expression)
        if len(values) == 1 and values[0].is_operation:
            self.take(_KEEP_NAMES)
        if len(values) == 1:
            return values[0]._replace(is_in_parentheses=True, is_operation=False)
        return Value("names") if all(value.is_name for value in values) else OTHER

    def _named(self) -> Value:
        word, after = self.words[self.index : self.index + 2]
        if word in AGGREGATES and (after == "(" or (after[:1] not in NOT_NAME_STARTS and after != "offset")):
            return self._aggregate()
        if after == "(":
            value = self._call()
            self.take(_KEEP_NAMES)
            return value
        return self._selector()

    def _aggregate(self) -> Value:
        start = self.index
        self.index += 1
        is_grouped = self._grouping()
        value = self._arguments_of(self.words[start], start)
        if not is_grouped:
            self._grouping()
        if self.take("limit"):
            limit = self.tokens[self.index]
            if not limit.isdigit() or len(limit) > 18:
                self.fail_for_want_of("a whole number")
            self.index += 1
        return value

    def _grouping(self) -> bool:
        if self.words[self.index] not in _GROUPINGS:
            return False
        self.index += 1
        self._labels()
        return True

    def _call(self) -> Value:
        self.index += 1
        return self._arguments_of(name_in(self.tokens[self.index - 1]), self.index - 1)

    def _arguments_of(self, name: str, start: int) -> Value:
        if not self._is_skimming and (self._names.find(name) or name in BUILT_IN_TEMPLATES):
            return self._use(name, self._list_of(self._argument), start)
        since = FUNCTIONS.get(name.lower())
        if (since is None or since > self._release) and self._unknown_function is None and not self._is_skimming:
            self._unknown_function = start
        self._list_of(self._expression)
        return OTHER

    def _string(self) -> str:
        """Read strings and templates' names that plus signs join."""
        parts = [self._string_part()]
        while self.tokens[self.index] == "+":
            first, after = self.tokens[self.index + 1][:1], self.tokens[self.index + 2]
            if first not in QUOTES and (first in NOT_NAME_STARTS or after in ("(", "{")):
                break
            self.index += 1
            parts.append(self._string_part())
        return "".join(parts)

    def _string_part(self) -> str:
        token = self.tokens[self.index]
        text: str | None = ""
        if token[:1] in QUOTES:
            text = "" if self._is_skimming else lexicon.string_in(token)
            if text is None:
                self.fail(f"the string {BAD_ESCAPE}")
        elif token[:1] in NOT_NAME_STARTS:
            self.fail_for_want_of("a string in quotes")
        elif not self._is_skimming:
            value = self._use_bare(token, self.index)
            if value is None or not value.is_just("string"):
                self.fail_for_want_of("a string in quotes")
            text = value.text
        self.index += 1
        return text or ""

    # Selectors

    def _selector(self) -> Value:
        start = self.index
        name = ""
        if self.tokens[start] != "{":
            name = name_in(self.tokens[start])
            self.index += 1
        value = self._alternatives(name) if self.take("{") else Value("selector", name, 1)
        if self._names is NO_NAMES or self._is_skimming:
            return value
        meaning = self._use_bare(value.text, start)
        return value if meaning is None else self._narrowed(meaning, value, start)

    def _alternatives(self, name: str) -> Value:
        if self.take("}"):
            return Value("selector", name, int(bool(name)))
        start = self.index
        metrics: set[str] = set()
        count = 0
        has_filters = False
        while not count or self.take("or"):
            own = {name} if name else set()
            has_filters = self._filter(own) or has_filters
            while self.take(",") and self.tokens[self.index] != "}":
                has_filters = self._filter(own) or has_filters
            metrics |= own
            count += 1
            compete = own if self._release >= _METRIC_FOR_EACH_ALTERNATIVE_SINCE else metrics
            if len(compete) > 1 and not self._is_skimming:
                self.fail("the selector names two metrics", start)
        self.expect("}", "a comma or '}'")
        return Value("selector", metrics.pop() if len(metrics) == 1 else "", count, has_filters)

    def _filter(self, metrics: set[str]) -> bool:
        """Return False if it only names a metric, which is then added to the set."""
        start = self.index
        token, match = self.tokens[start], self.words[start + 1]
        is_quoted = token[:1] in QUOTES
        if is_quoted:
            self._needs("a label's name in quotes", _QUOTED_LABELS_SINCE)
        elif token[:1] in NOT_NAME_STARTS:
            self.fail_for_want_of("a label's name")
        label = name_in(token[1:-1] if is_quoted else token)
        self.index += 1
        if match not in _MATCHES:
            if match not in (",", "}", "or"):
                self.fail_for_want_of("one of =, !=, =~ and !~")
            return self._filter_without_value(label, is_quoted, metrics)
        self.index += 1
        text = self._string()
        if match[-1] == "~":
            fault = anchored_fault(text, self._release)
            if not fault and self._also_unanchored:
                fault = unanchored_fault(text, self._release)
            if fault:
                self.fail(f"the value {fault.rstrip('.')}", start + 2)
        if label != "__name__" or match != "=":
            return True
        if text:
            metrics.add(text)
        return False

    def _filter_without_value(self, label: str, is_quoted: bool, metrics: set[str]) -> bool:
        start = self.index - 1
        if self._is_skimming:
            return True
        if self._names.find(label) or label in BUILT_IN_TEMPLATES:
            value = self._use(label, [], start)
            if not value.is_just("selector") or value.text or value.alternatives > 1:
                self.fail(f"the template {quote(label)} must be labels in braces, with no `or`", start)
            return value.has_filters
        if not is_quoted:
            self.fail_for_want_of("one of =, !=, =~ and !~")
        if label:
            metrics.add(label)
        return False

    # Windows and offsets

    def _suffixes(self) -> None:
        if self.take("["):
            self._window()
        has_time = self._time()
        if self.take("offset"):
            self.take("-")
            self._duration(self.tokens[self.index])
        if not has_time:
            self._time()

    def _time(self) -> bool:
        if not self.take("@"):
            return False
        self.descend()
        self._primary()
        self.ascend()
        return True

    def _window(self) -> None:
        """A name may hold colons, so the colon before the step is a part of some token."""
        window, colon, step = self.tokens[self.index].partition(":")
        if window and not colon:
            self._duration(window)
            if not self.tokens[self.index].startswith(":"):
                self.expect("]", "']' or a colon")
                return
            step = self.tokens[self.index][1:]
        elif window:
            self._check_duration(window)
        if step:
            self._duration(step)
        elif self.tokens[self.index].endswith(":"):
            self.index += 1
            if self.tokens[self.index] != "]":
                self._duration(self.tokens[self.index])
        self.expect("]")

    def _duration(self, text: str) -> None:
        self._check_duration(text)
        self.index += 1

    def _check_duration(self, text: str) -> None:
        if text[:1] in NOT_NAME_STARTS or ":" in text:
            is_valid = lexicon.is_window(text)
        elif self._is_skimming:
            is_valid = True
        else:
            value = self._use(text, [], self.index) if self._names.find(text) else OTHER
            is_valid = value.kind in ("duration", "number") and value.is_plain and lexicon.is_window(value.text)
        if not is_valid:
            self.fail_for_want_of("a duration, such as 5m,")

    # WITH templates

    def _with(self) -> Value:
        outer = self._names
        own: dict[str, tuple[int, Template | Argument]] = {}

        def define() -> None:
            token = self.tokens[self.index]
            if token[:1] in NOT_NAME_STARTS:
                self.fail_for_want_of("a template's name")
            if name_in(token) in own:
                self.fail(f"the template {quote(token)} is defined twice")
            self.index += 1
            own[name_in(token)] = len(own), self._template(Names(own, len(own), outer))

        self.index += 1
        self._list_of(define)
        self._names = Names(own, len(own), outer)
        value = self._expression()
        self._names = outer
        return value._replace(is_operation=False)

    def _template(self, sees: Names) -> Template:
        parameters = self._list_of(self._label) if self.tokens[self.index] == "(" else []
        if len(set(parameters)) < len(parameters):
            self.fail("two parameters have one name", self.index - 1)
        self.expect("=")
        start = self.index
        was_skimming, self._is_skimming = self._is_skimming, True
        self._expression()
        self._is_skimming = was_skimming
        return Template(parameters, start, self._size_since(start), sees)

    def _argument(self) -> Argument:
        start, growth = self.index, self._growth
        before, self._unknown_function = self._unknown_function, None
        value = self._expression()
        argument = Argument(value, self._size_since(start) + self._growth - growth, self._unknown_function)
        self._unknown_function = before
        return argument

    def _use_bare(self, name: str, start: int) -> Value | None:
        """A name without parentheses means a template only if that has no parameters."""
        meaning = self._names.find(name)
        if meaning is None or (isinstance(meaning, Template) and meaning.parameters):
            return None
        return self._use(name, [], start)

    def _use(self, name: str, arguments: Sequence[Argument], start: int) -> Value:
        meaning = self._names.find(name)
        if meaning is None:
            self._check_count(name, BUILT_IN_TEMPLATES[name].parameters, arguments, start)
            for argument in [*arguments] * BUILT_IN_TEMPLATES[name].copies:
                self._use_argument(argument, start)
            return OTHER
        if isinstance(meaning, Argument):
            self._check_count(name, 0, arguments, start)
            return self._use_argument(meaning, start)
        self._check_count(name, len(meaning.parameters), arguments, start)
        self._grow(meaning.size, start)
        before = self.index, self._names
        bound: dict[str, tuple[int, Template | Argument]] = {
            parameter: (0, argument) for parameter, argument in zip(meaning.parameters, arguments)
        }
        self.index, self._names = meaning.start, Names(bound, 1, meaning.sees)
        value = self._expression()
        self.index, self._names = before
        return value._replace(is_operation=False)

    def _use_argument(self, argument: Argument, start: int) -> Value:
        self._grow(argument.size, start)
        if self._unknown_function is None:
            self._unknown_function = argument.unknown_function
        return argument.value._replace(is_operation=False)

    def _check_count(self, name: str, wanted: int, arguments: Sequence[Argument], start: int) -> None:
        if len(arguments) != wanted:
            self.fail(f"the number of arguments of {quote(name)} must be {wanted}, and not {len(arguments)}", start)

    def _narrowed(self, meaning: Value, written: Value, start: int) -> Value:
        """Return a template's value with the labels that are written after its name."""
        if not written.has_filters:
            return meaning
        if meaning.kind != "selector" or meaning.is_in_parentheses:
            self.fail(f"the template {quote(written.text)} is no selector, so it takes no labels", start)
        if meaning.alternatives != 1 and written.alternatives != 1:
            self.fail(f"the template {quote(written.text)} and its labels cannot both have `or`", start)
        return meaning._replace(has_filters=True, alternatives=meaning.alternatives * written.alternatives)

    def _can_stand_for_labels(self, name: str) -> bool:
        meaning = self._names.find(name)
        if isinstance(meaning, Template):
            return bool(meaning.parameters) or (meaning.size == len("()") and self.tokens[meaning.start] == "(")
        return (
            meaning is None or meaning.value.is_just("names") or meaning.value._replace(is_in_parentheses=False).is_name
        )

    def _size_since(self, start: int) -> int:
        if not self._ends:
            self._ends = [0, *accumulate(map(len, self.tokens))]
        return self._ends[self.index] - self._ends[start]

    def _grow(self, size: int, start: int) -> None:
        self._growth += size
        if self._growth > self._most_growth:
            self.fail(f"its templates make it grow beyond the limit of {MOST_GROWTH} times its length", start)


def series_selector_fault(text: str, release: Release) -> str | None:
    verdict = selector_verdict(text, release)
    return verdict.fault if verdict else None
