"""Puts users' text into Markdown, where it must stay text."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping


def unified(entry: Mapping[str, str]) -> str:
    if "prepared" in entry:
        return entry["prepared"].rstrip("\n")
    before, after = entry["before"].splitlines(), entry["after"].splitlines()
    return "\n".join(difflib.unified_diff(before, after, f"live: {entry['before_header']}", "desired", lineterm=""))


def fenced(language: str, text: str) -> list[str]:
    """The fence is longer than any run of backticks inside, so that users' text cannot close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [fence + language, text, fence]


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))


def code(text: str) -> str:
    """In a code span nothing is a link, a mention or a tag. It must not be used in a table."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    marks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", line))])
    return f"{marks} {line} {marks}" if "`" in line or not line else f"{marks}{line}{marks}"
