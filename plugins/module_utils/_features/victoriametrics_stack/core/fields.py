"""The converters that only the stack's field tables need."""

from __future__ import annotations

from typing import Any, Callable, Optional

from ...._base.field_tables import TEXT, Converter, Row, Table, checked, then
from ..languages.syntax import Release, Verdict
from .placeholders import filled_in
from .scope import Scope

VerdictOn = Callable[[str, Release], Optional[Verdict]]
FaultIn = Callable[[str, Release], Optional[str]]


def check_language(verdict_on: VerdictOn, text: str, scope: Scope, *steps: str | int) -> None:
    """Record a fault if the program's version would not parse the text. An annotation may turn this off."""
    if not scope.checks_languages or scope.types_only:
        return
    release = scope.version.release
    verdict = verdict_on(text, release)
    if verdict is None:
        return
    # A variable of the program's environment may hold a number or a name.
    if "%{" in text and not all(verdict_on(filled_in(text, scope, value), release) for value in ("1", "x")):
        return
    if verdict.is_unknown_name and scope.version.is_beyond_tables:
        scope.warn(f"{verdict.fault} It is loaded, since {scope.version.origin} may be newer than our tables.", *steps)
    else:
        scope.refuse(verdict.fault, *steps)


def parsed_by(fault_of: FaultIn, even_if_empty: bool = False) -> Converter:
    """Return a converter for text that the program's version must parse."""

    def convert(value: Any, scope: Scope) -> Any:
        return checked(lambda text: fault_of(text, scope.version.release), TEXT, even_if_empty)(value, scope)

    return convert


def in_language(fault_of: FaultIn, even_if_empty: bool = False) -> Converter:
    """The same for a language that grows with the program, so that an annotation may turn the check off."""
    check = parsed_by(fault_of, even_if_empty)
    return lambda value, scope: (check if scope.checks_languages else TEXT)(value, scope)


def needing(feature: str, convert: Converter, even_if_empty: bool = False) -> Converter:
    """Return a converter for a field that an old program refuses."""

    def require(value: Any, scope: Scope) -> Any:
        if value or even_if_empty:
            scope.needs(feature)
        return value

    return then(convert, require)


def types_of(table: Table) -> Table:
    """Return rows that check only the types of the table's fields, and keep each as it is."""

    def check(convert: Converter) -> Converter:
        def keep(value: Any, scope: Scope) -> Any:
            with scope.checking_types_only():
                convert(value, scope)
            return value

        return keep

    return {key: Row(key, check(row.convert), keeps_empty=True) for key, row in table.items()}
