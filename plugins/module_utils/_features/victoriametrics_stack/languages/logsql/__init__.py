"""Checks a rule's LogsQL as vmalert does. Each module's parser extends that of the one before.

values.py    what a number, a duration or a time looks like
words.py     the tokens, and lists of fields
filters.py   what comes before the first pipe
usage.py     the pipes and functions, as data
pipes.py     reads a pipe by its usage
series.py    whether the pipes give series, which a rule needs
"""

from __future__ import annotations

from ..syntax import Release, Verdict, verdict_on
from .pipes import QueryParser
from .series import check_gives_series


def expression_verdict(text: str, release: Release) -> Verdict | None:
    return verdict_on(text, "a rule's LogsQL", lambda: check_gives_series(QueryParser(text, release).whole(), release))
