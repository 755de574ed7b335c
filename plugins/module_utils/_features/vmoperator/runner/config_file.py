"""The runner's config.yaml as text.

A quiet run writes each VM's file in order to compare it, and parses one only if the texts differ.
"""

from __future__ import annotations

import json
import re
from typing import Any

from ...._base.data import Manifest, dig
from ...._base.errors import InputError
from ...._base.masking import MASK, Masking, without_url_logins
from ...._base.yaml_reader import read_documents
from ...._base.yaml_writer import Layout, YamlWriter

CONFIG_KEY = "config.yaml"
_TOP = "/Runner"
_HEADER = "# Written by steadystate.k8s (format 1).\n"
_COUNTER = re.compile(r'^  "resetCounter": (\d{1,18})$', re.MULTILINE)
_RELOAD_COMMENT = re.compile(r"^# Reloaded before a reset, at version .*\n", re.MULTILINE)
_ESCAPED = re.compile(r"[^ !#-\[\]-~]")
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}
# YAML allows a simple key of 1024 characters.
_LAYOUT = Layout(sorts_keys=False, indents_lists=True, inlines_nested_lists=True, longest_simple_key=1000)


def config_text(config: Manifest) -> str:
    """Write YAML 1.1 in ASCII, with every string in quotes."""
    return _HEADER + YamlWriter(_LAYOUT, _quoted).text({_TOP: config})


def live_text(config_map: Manifest | None) -> str:
    text = dig(config_map, "data", CONFIG_KEY)
    return text if isinstance(text, str) else ""


def parsed(text: str) -> Any:
    """Return the file's one document, or None if it cannot be read."""
    try:
        documents = [document for line, document in read_documents(text, CONFIG_KEY, lambda warning: None)]
    except InputError:
        return None
    return documents[0] if len(documents) == 1 else None


def live_config(config_map: Manifest | None) -> Manifest:
    text = live_text(config_map)
    config = dig(parsed(text), _TOP) if text else None
    return config if isinstance(config, dict) else {}


def has_same_values(text: str, other: str) -> bool:
    return text == other or _as_json(parsed(text)) == _as_json(parsed(other))


def reset_counter_in(text: str) -> int:
    if text.startswith(_HEADER) and (match := _COUNTER.search(text)):
        return int(match[1])
    counter = dig(parsed(text), _TOP, "resetCounter") if text else 0
    return int(counter) if counter.__class__ in (int, float) and abs(counter) < 2**63 else 0


def with_reset_counter(text: str, counter: int) -> str:
    return config_text({**dig(parsed(text), _TOP, default={}), "resetCounter": counter})


def with_reload_comment(text: str, version: str) -> str:
    """Return a text with the same values, which the runner reloads all the same."""
    return _RELOAD_COMMENT.sub("", text).rstrip("\n") + f"\n# Reloaded before a reset, at version {version}\n"


def _for_diff(manifest: Manifest, other: Manifest | None, side: str) -> Manifest:
    text = live_text(manifest)
    if not text:
        return manifest
    shown = without_url_logins(without_cloud_init_data(text, live_text(other), side))
    return {**manifest, "data": {**manifest["data"], CONFIG_KEY: shown}}


MASKING = Masking(_for_diff)


def without_cloud_init_data(text: str, other: str, side: str) -> str:
    """Return the text for a diff. Data for cloud-init often holds passwords, so only that it differs is shown."""
    if "cloudInit" not in text:
        return text
    config = dig(parsed(text), _TOP)
    if not isinstance(dig(config, "cloudInit"), dict):
        return text if isinstance(config, dict) and "cloudInit" not in config else f"{MASK} ({side})"
    theirs = dig(parsed(other), _TOP, "cloudInit")
    hidden = {
        key: f"{MASK} ({side})" if other and _as_json(dig(theirs, key)) != _as_json(value) else MASK
        for key, value in config["cloudInit"].items()
    }
    return config_text({**config, "cloudInit": hidden})


def _as_json(value: Any) -> str:
    """Python takes 2 and 2.0 for equal, and cloud-init does not."""
    return json.dumps(value, sort_keys=True)


def _quoted(text: str) -> str:
    return f'"{_ESCAPED.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _SHORT_ESCAPES.get(match[0]) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
