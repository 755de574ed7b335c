"""Decides what may be repeated of a renderer's error.

A renderer may quote any value in any form: escaped, cut short, encoded, or read from the cluster. So nothing is shown
unless it is recognised, as one of the renderer's own phrases or as a name.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

LEFT_OUT = "[not shown]"
_LONGEST_MESSAGE = 200_000
_LONGEST_REASON = 2000
_JOINT = re.compile(r"""[\s:;,.'"`()-]{0,5}""")

# The wording of the YAML and JSON libraries, which all the renderers share.
SYNTAX_PHRASES = (
    r"(yaml: )?line \d+(,? column \d+)?",
    r"error (converting YAML to JSON|unmarshaling JSON)|while decoding JSON|unmarshal errors",
    r"(json: )?cannot unmarshal (!!)?(string|str|number|int|bool|array|seq|object|map)",
    r"into Go (value|struct field [\w.]+) of type [\w.*\[\]]+",
    r"unknown anchor|found undefined alias|invalid map key|already (set in map|defined)|mapping key",
    r"(mapping (values|keys)|block sequence entries) are not allowed (in this context|here)",
    r"(did|could) not find expected ('.'( or '.')?( indicator)?|key|node content|<document start>|whitespace)",
    r"did not find expected (alphabetic or numeric character|comment or line break|tag URI|hexdecimal number)",
    r"found (character that cannot start any token|unexpected end of stream|unknown escape character)",
    r"found (a tab character|unexpected document indicator|undefined tag handle)",
    r"control characters are not allowed|invalid (leading|trailing) UTF-8 octet",
    r"invalid character|unexpected end of JSON input|illegal base64 data",
    r"no such file or directory|permission denied|is a directory|not a directory",
)


def only_recognised(message: str, phrases: Iterable[str], names: Iterable[str] = ()) -> str:
    """Return the parts of the message that match one of the patterns `phrases` or are one of `names`, each once."""
    exact = [re.escape(" ".join(name.split())) for name in sorted(names, key=len, reverse=True) if name.strip()]
    safe = re.compile(rf"(?<!\w)(?:{'|'.join([*phrases, *exact])})(?!\w)")
    message = " ".join(message[:_LONGEST_MESSAGE].split())
    parts: list[str] = []
    end = 0
    for match in safe.finditer(message):
        if match[0] not in parts:
            parts += [_between(message[end : match.start()]), match[0]]
            end = match.end()
    return "".join([*parts, _between(message[end:])]).strip()[:_LONGEST_REASON]


def only_words_of(source: str, message: str) -> str:
    """Return a message that the author of `source` wrote, without the words that were filled in from elsewhere."""
    known = set(_words(source)) | set(_words(re.sub(r"\\[nrt]|%[-+#\d.]*[a-z]", " ", source)))
    parts: list[str] = []
    for part in message[:_LONGEST_MESSAGE].split():
        if known.issuperset(_words(part)):
            parts.append(part)
        elif parts[-1:] != [LEFT_OUT]:
            parts.append(LEFT_OUT)
    return " ".join(parts)[:_LONGEST_REASON]


def _between(text: str) -> str:
    return text if _JOINT.fullmatch(text) else f" {LEFT_OUT} "


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
