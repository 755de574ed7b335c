"""Keeps content that was given in the wrong place, such as a key where its path belongs, out of messages.

Every plugin passes its messages through a `Redactor` of its inputs as they leave, so the code that words a message
may quote an option. A value that was read from a file is no input of the plugin: quote that with `shown`.
"""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

HIDDEN = "[not shown: it could be a secret]"
# These options take documents, whose fields an error must name. The code that reads them quotes with `shown`.
DOCUMENT_OPTIONS = ("definition", "kserve_config", "predictions", "turn", "contents")
# A password may hold an @ of its own, so the login ends at the last one.
URL_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")

_LONGEST_NAME = 512
_SHORTEST_KEY = 20
# A line break, PEM's armour, or a key of YAML or JSON.
_DOCUMENT = re.compile(r"""[\r\n]|-----(BEGIN|END) |\w: |["']\s*:""")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{8,}={0,2}")
_LOWER_CASE_TOKEN = re.compile(r"([\w-]+:)?(?=[a-z]*[0-9])[a-z0-9]{32,}")
# Quoting turns a line break into \n, whose letter is no part of the next word.
_WORD = re.compile(r"\\+[nrt]|([^\W_]+)")
_PUNCTUATION = re.compile(r"(?:\\+[nrt]|[^\w\s]|_)*")
_SEPARATOR = re.compile(r"[/_-]")
_PHRASE_WORDS = 3
_LONG_WORD = 12


def could_be_content(text: str) -> bool:
    """Whether the text is more like a document, a key or a token than like a path or a name."""
    text = text.strip()
    is_suspect = _looks_like_content(text) or _looks_like_content(os.path.basename(text))
    return is_suspect and _looks_like_content(_without_existing_path(text))


def shown(value: Any) -> str:
    """Return the value in quotes, unless it could be content."""
    return HIDDEN if could_be_content(str(value)) else repr(value)


def holds_content(value: Any) -> bool:
    """Whether any string inside the value could be a document, a key or a token."""
    return any(is_content for text, is_content in _strings(value))


class Redactor:
    """Hides whatever a message quotes of the inputs that could be content.

    It compares words. By the time content reaches a message it may have been escaped, split on commas, cut to a
    folder's name or put in lower case, by us, by Ansible or by the server.
    """

    def __init__(self, *inputs: Any) -> None:
        self._inputs = inputs

    def __call__(self, message: str) -> str:
        # If an option of type str is given a mapping, Ansible converts it with str(), and a message may quote that.
        quoted = [str(mapping) for mapping in self._mappings if "{'" in message and _repr_prefix(mapping) in message]
        content = _SecretWords([*self._content.strings, *quoted], set()) if quoted else self._content
        return URL_LOGIN.sub(HIDDEN, content.hidden_in(message))

    @cached_property
    def _mappings(self) -> list[Mapping[str, Any]]:
        return list(_mappings(self._inputs))

    @cached_property
    def _content(self) -> _SecretWords:
        strings = [pair for value in self._inputs for pair in _strings(value)]
        harmless = {word for text, is_content in strings if not is_content for word in _words(text)}
        return _SecretWords([text for text, is_content in strings if is_content], harmless)


class _SecretWords:
    """The words of the strings to hide. `harmless` words also occur in inputs that may be shown."""

    def __init__(self, strings: Sequence[str], harmless: set[str]) -> None:
        self.strings = strings
        self._harmless = harmless
        self._items = {_words(item) for text in strings for item in text.split(",")}
        self._phrases = {
            words[start : start + length]
            for words in map(_words, strings)
            for start in range(len(words))
            for length in range(1, _PHRASE_WORDS + 1)
        }

    def hidden_in(self, message: str) -> str:
        if not self.strings:
            return message
        words = [word for word in _WORD.finditer(message) if word[1]]
        hidden = self._quoted_positions(message, words)
        parts = []
        shown_from = 0
        for position in sorted(hidden):
            if position - 1 not in hidden:
                parts += [message[shown_from : words[position].start()].rstrip("'\"{[-+/"), HIDDEN]
            shown_from = _end_of_punctuation(message, words[position].end())
        return "".join([*parts, message[shown_from:]])

    def _quoted_positions(self, message: str, words: Sequence[re.Match[str]]) -> set[int]:
        """Return the positions of the message's words that are part of a quotation."""
        positions: set[int] = set()
        for start in range(len(words)):
            for end in range(start + 1, min(start + _PHRASE_WORDS, len(words)) + 1):
                if self._is_quotation(message, words[start:end]):
                    positions.update(range(start, end))
        return positions

    def _is_quotation(self, message: str, words: Sequence[re.Match[str]]) -> bool:
        """Whether these words of the message quote a hidden string.

        A short word or two, such as `name`, may be the message's own. They count only if they are in quotes, or are a
        whole comma-separated item.
        """
        phrase = tuple(word[0].lower() for word in words)
        if phrase not in self._phrases or self._harmless.issuperset(phrase):
            return False
        is_in_quotes = message.endswith(("'", '"'), 0, words[0].start())
        if phrase == ("s",) and message[: words[0].start()][-2:-1].isalpha():
            return False  # the end of a possessive, as in "VM's"
        is_long = len(phrase) == _PHRASE_WORDS or len(phrase[0]) >= _LONG_WORD
        return is_long or is_in_quotes or phrase in self._items


def _end_of_punctuation(message: str, start: int) -> int:
    """Return where a secret's trailing symbols, such as base64 padding, end. The sentence's own punctuation is kept."""
    punctuation = _PUNCTUATION.match(message, start)
    return start + len(punctuation[0].rstrip(".,:;)")) if punctuation else start


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text) if word)


def _strings(value: Any, is_secret: bool = False) -> Iterator[tuple[str, bool]]:
    """Yield each string inside the value, and whether it could be content."""
    if isinstance(value, str):
        yield from ((login, True) for login in URL_LOGIN.findall(value))
        yield value, is_secret or could_be_content(URL_LOGIN.sub("", value))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _strings(key)
            is_payload = value.get("kind") == "Secret" and key not in ("apiVersion", "kind", "metadata")
            yield from _strings(item, is_secret or is_payload)
    elif isinstance(value, (list, tuple)):
        # Content that was split into lines or on commas has items that look harmless alone.
        is_split = any(isinstance(item, str) and could_be_content(item) for item in value)
        for item in value:
            yield from _strings(item, is_secret or (is_split and isinstance(item, str) and not os.path.exists(item)))


def _mappings(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, Mapping) and value:
        yield value
        yield from _mappings(list(value.values()))
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _mappings(item)


def _repr_prefix(mapping: Mapping[str, Any]) -> str:
    return f"{{{next(iter(mapping))!r}:"


def _looks_like_content(text: str) -> bool:
    if len(text) > _LONGEST_NAME or _DOCUMENT.search(text) or _LOWER_CASE_TOKEN.fullmatch(text):
        return True
    return any(_is_base64(part) for part in {*_BASE64.findall(text), *_SEPARATOR.split(text)})


def _is_base64(text: str) -> bool:
    """Whether the string looks like base64.

    Names and paths use the same letters, but decode to binary and seldom change case.
    """
    if not _BASE64.fullmatch(text) or text in (text.lower(), text.upper()):
        return False
    if len(text) % 4 == 0 and (text.endswith("=") or _decodes_to_text(text)):
        return True
    return len(text) >= _SHORTEST_KEY and _looks_random(text)


def _looks_random(text: str) -> bool:
    """Whether the string switches between lower case, upper case and digits more often than a camelCase name does."""
    switches = len(re.findall("(?<=[a-z])[A-Z0-9+]|(?<=[A-Z])[0-9+]|(?<=[0-9+])[A-Za-z]|(?<=[A-Z]{2})[a-z]", text))
    letters_in_words = sum(map(len, re.findall("[A-Z]?[a-z]{4,}", text)))
    has_few_words = letters_in_words < len(text) * 0.45
    return switches >= len(text) * (0.2 if has_few_words else 0.3)


def _decodes_to_text(text: str) -> bool:
    decoded = base64.urlsafe_b64decode(text)
    return bool(re.fullmatch(rb"[ -~\t\r\n]+", decoded)) and len(re.findall(rb"\w", decoded)) > len(decoded) / 2


def _without_existing_path(text: str) -> str:
    """Strip the leading part that is an existing path. That part is not a secret, however random it looks."""
    if os.path.lexists(os.path.expanduser(text)):
        return ""
    start = 0
    while (slash := text.find("/", start + 1)) > 0 and os.path.isdir(os.path.expanduser(text[:slash])):
        start = slash
    return text[start + 1 :] if start else text
