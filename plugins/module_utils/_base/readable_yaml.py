"""Writes YAML for people to read: diffs, converted manifests and listings. Only what needs quotes gets them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from .errors import MissingLibrary
from .yaml_reader import plain_scalar

try:
    import yaml
except ImportError:
    yaml = None  # type: ignore[assignment]


class Elided(dict):  # type: ignore[type-arg]
    """A map none of whose keys is shown. It is written as nothing, since {} would say that it is empty."""


def to_yaml(value: Any) -> str:
    """Write block YAML that kubectl reads back as the same value."""
    return str(yaml.dump(value, Dumper=_dumper(), sort_keys=False, allow_unicode=True, width=10_000))


@lru_cache(maxsize=1)
def _dumper() -> Any:
    if yaml is None:
        raise MissingLibrary("PyYAML")

    def represent_string(dumper: Any, text: str) -> Any:
        if "\n" in text:
            style = "|"
        elif text and isinstance(plain_scalar(text), str):
            style = None
        else:
            style = "'"  # Unquoted, kubectl would read it as a number, a boolean or null.
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)

    dumper: Any = type(
        "Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {"ignore_aliases": lambda self, data: True}
    )
    dumper.add_representer(str, represent_string)
    dumper.add_representer(Elided, lambda dumper, value: dumper.represent_scalar("tag:yaml.org,2002:null", ""))
    return dumper
