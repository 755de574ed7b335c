"""The filters of LogsQL."""

from __future__ import annotations

from collections.abc import Callable

from ..syntax import quote
from . import values
from .usage import FILTERS, PIPES, STATS_FUNCTIONS
from .words import WordParser

_SETS = ("in", "contains_all", "contains_any")
_ARGUMENT_COUNTS = {"len_range": (2,), "string_range": (2,), "ipv4_range": (1, 2), "ipv6_range": (1, 2)}
_ANY_COUNT = ("seq", "json_array_contains_any", "contains_common_case", "equals_common_case")
_MAY_TOUCH = ("|", ":", "(", "!", "-")
_BRACES = ("{", "}")
_MATCHES = ("=", "!=", "=~", "!~")


class FilterParser(WordParser):
    def subquery_of_one_field(self) -> None:
        raise NotImplementedError

    def filters(self) -> None:
        is_reserved = self.word == "by" or self.knows(PIPES) or self.knows(STATS_FUNCTIONS)
        is_field = self.is_strict and self.words[self.index + 1] == ":"
        if is_reserved and not is_field and not self.has("strict pipes"):
            self.fail(f"{quote(self.tokens[self.index])} is the name of a pipe, so a filter must have it in quotes")
        self._filters(has_field=False)

    def _filters(self, has_field: bool) -> None:
        """`and` may be left out."""
        self._filter(has_field)
        while not self.is_at_end:
            if self.word in ("and", "or"):
                self.index += 1
            self._filter(has_field)

    def _filter(self, has_field: bool) -> None:
        self.descend()
        word = self.word
        self._check_space_before()
        if word in ("not", "!", "-"):
            self.index += 1
            self._filter(has_field)
        elif self.take("("):
            self._filters(has_field)
            self.expect(")")
        elif word == "{":
            if has_field:
                self.fail("only _stream takes labels in braces")
            self._stream()
        elif word == "*":
            self._star(has_field)
        elif word in (">", "<", "~", "=", "!=", "!~"):
            self._comparison(has_field)
        elif self._is_at_function():
            self._function()
        else:
            self._phrase(has_field)
        self.ascend()

    def _check_space_before(self) -> None:
        before = self.words[self.index - 1]
        if not self.is_attached or before in _MAY_TOUCH:
            return
        if self.word == "(" and before != "not" and not (self.is_strict and before in ("and", "or")):
            self.index -= 1
            self.fail_for_unknown("filter", FILTERS)
        if self.word != "(" and self.is_strict:
            self.fail(f"a space must come before {quote(self.tokens[self.index])}")

    def _phrase(self, has_field: bool) -> None:
        is_keyword = self.is_strict and not self.is_quoted
        name = self.text(() if has_field else (":",))
        name = name.lower() if is_keyword else name
        is_prefix = self.take_attached("*")
        if has_field or (is_prefix and not self.has("prefixes of fields")) or not self.take(":"):
            return
        if name == "_time" and not is_prefix:
            self._time()
        elif name == "_stream" and not is_prefix:
            self._stream()
        elif name == "_stream_id" and not is_prefix:
            self._stream_ids()
        else:
            self._filter(has_field=True)

    def _star(self, has_field: bool) -> None:
        self.index += 1
        if not self.is_strict:
            return
        if not has_field and self.has("prefixes of fields") and self.take(":"):
            self._filter(has_field=True)
        elif self.is_attached and not self.is_at_end:
            self.text()
            if not self.take_attached("*"):
                self.fail_for_want_of("'*'")

    def _comparison(self, has_field: bool) -> None:
        sign = self.word
        self.index += 1
        if sign in "<>":
            self.take_attached("=")
        if self.is_strict and not has_field and not self.is_attached:
            self.fail(f"no space may follow {quote(sign)} unless a field and a colon come before it")
        if "~" in sign:
            if self.word == "-" and self.is_strict:
                self.fail("a regular expression that starts with - needs quotes")
            self.regex()
        else:
            self.text()
            if "=" in sign:
                self.take_attached("*")

    def _is_at_function(self) -> bool:
        if not self.knows(FILTERS):
            return False
        after = self.words[self.index + 1]
        needs_arguments = self.has("reserved sets") and (self.word in _SETS or self.word.endswith("common_case"))
        return after == "(" or (after == "[" and self.word == "range") or needs_arguments

    def _function(self) -> None:
        name, start = self.word, self.index
        self.index += 1
        if name in _SETS:
            self._set(self.field_or_star)
        elif name == "range":
            self._range("a number", values.is_number)
        elif name in ("i", "exact"):
            self.expect("(")
            if self.word == "*" and not self.is_attached and not self.is_strict:
                self.fail("no space may come before this *")
            self.field_or_prefix()
            self.expect(")")
        else:
            arguments = self.in_parentheses(self.regex if name == "re" else self.text)
            if name not in _ANY_COUNT and len(arguments) not in _ARGUMENT_COUNTS.get(name, (1,)):
                self.fail(f"{name} cannot take {len(arguments)} arguments", start)
            if name == "len_range" and not all(map(values.is_amount, arguments)):
                self.fail("len_range takes two lengths", start)
            if name.startswith("ipv") and not _are_addresses(arguments, int(name[3])):
                self.fail(f"{name} takes a network, or two addresses", start)

    def field_or_star(self) -> str:
        return "*" if self.has("wildcards") and self.take("*") else self.text()

    def _set(self, read: Callable[[], object]) -> None:
        if not self.succeeds(lambda: self.in_parentheses(read)):
            self.subquery_of_one_field()

    def _range(self, wanted: str, is_valid: Callable[[str], bool]) -> None:
        if not self.take("["):
            self.expect("(", "'[' or '('")
        self.value(wanted, is_valid)
        self.expect(",")
        self.value(wanted, is_valid)
        if not self.take("]"):
            self.expect(")", "']' or ')'")

    def _time(self) -> None:
        if self.take("day_range"):
            self._range("a time of day, such as 08:00,", self._is_time_of_day)
        elif self.take("week_range"):
            self._range("a day of the week", values.is_weekday)
        elif self.word in ("[", "("):
            self._range("a time", values.is_time)
        elif self.word != "offset":
            if self.word in ("<", ">"):
                self.index += 1
            self.take("=")
            if values.starts_as_time(self.word.strip("\"'`")):
                self.value("a time", values.is_time)
            else:
                self.duration()
        if self.take("offset"):
            self.duration()

    def _is_time_of_day(self, text: str) -> bool:
        return values.is_time_of_day(text) and (":" in text or self.has("hhmm"))

    def duration(self) -> str:
        return self.value("a duration, such as 5m,", values.is_duration)

    def _stream(self) -> None:
        self.expect("{")
        while not self.take("}"):
            self._stream_label()
            if self.take("or"):
                if self.word == "}":
                    self.fail_for_want_of("a label's name")
            elif self.word != "}":
                self.expect(",", "a comma or '}'")

    def _stream_label(self) -> None:
        self.text((*_MATCHES, *_BRACES))
        match = self.word
        if match not in _MATCHES and not (match in ("in", "not_in") and self.has("sets of streams")):
            self.fail_for_want_of("one of =, !=, =~ and !~")
        self.index += 1
        if match not in _MATCHES:
            self.in_parentheses(self.field_or_star)
        elif "~" in match:
            self.regex(_BRACES)
        else:
            self.text(_BRACES)

    def _stream_ids(self) -> None:
        def read() -> None:
            self.value("a stream's ID", values.is_stream_id)

        if self.take("in"):
            self._set(read)
        else:
            read()


def _are_addresses(arguments: list[str], version: int) -> bool:
    return all(values.is_network(each, version) and (len(arguments) == 1 or "/" not in each) for each in arguments)
