"""Fuzzes the parsers of expressions, templates and patterns. No input may crash one, or cost more than its length.

pip install atheris && python -m tools.fuzz_languages CORPUS_FOLDER -max_total_time=3600
"""

from __future__ import annotations

import importlib
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import atheris
import yaml

from .control_plane.checkout import ROOT, collections_path

_PACKAGE = "ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.languages"
_RELEASES = ((1, 150), (1, 112))
_LENGTHS = (1_000, 8_000, 64_000)  # of a repeated part
_NOISE = 0.01  # seconds

Check = Callable[[str, Any], object]


def _checks() -> dict[str, Check]:
    """They are named as in the tests' file of valid texts."""
    sys.path.insert(0, str(collections_path()))
    names = ("metricsql", "graphite", "logsql", "templates", "template_functions", "regexes", "matchers")
    with atheris.instrument_imports(include=["ansible_collections"]):
        module = {name: importlib.import_module(f"{_PACKAGE}.{name}") for name in names}
    dialect = module["template_functions"].VMALERT
    return {
        **{name: module[name].expression_verdict for name in ("metricsql", "graphite", "logsql")},
        "templates": lambda text, release: module["templates"].template_verdict(text, dialect, release),
        "selectors": module["metricsql"].selector_verdict,
        "regexes": module["regexes"].regex_fault,
        "matchers": module["matchers"].matchers_fault,
    }


def _seconds(check: Check, text: str, release: tuple[int, int]) -> float:
    started = time.process_time()
    check(text, release)
    return time.process_time() - started


def _check_growth(check: Check, text: str, release: tuple[int, int], choice: int) -> None:
    """Repeat a part of the text. Eight times the length may take up to three times eight as long.

    One such step can be chance, as when an odd number of quotes ends the shorter text early, so it takes two.
    """
    start = choice % len(text)
    end = start + 1 + choice // len(text) % 24
    part = text[start:end]
    short, middle, long = (text[:start] + part * (length // len(part)) + text[end:] for length in _LENGTHS)
    for shorter, longer, noise in ((short, middle, _NOISE), (middle, long, 8 * _NOISE)):
        if _seconds(check, longer, release) <= 24 * _seconds(check, shorter, release) + noise:
            return
    raise AssertionError(f"Repeating {part!r} in {text!r} costs more than linear time.")


def main() -> None:
    checks = _checks()
    seeds = yaml.safe_load((ROOT / "tests/support/languages.yaml").read_text(encoding="utf-8"))
    for number, name in enumerate(checks):
        for index, text in enumerate(seeds[name]):
            Path(sys.argv[1], f"{name}-{index}").write_bytes(bytes([number]) + text.encode())

    def run(data: bytes) -> None:
        if len(data) < 2:
            return
        check = list(checks.values())[data[0] % len(checks)]
        release = _RELEASES[data[0] // 128]
        text = data[1:].decode(errors="replace")
        check(text, release)
        if (choice := zlib.crc32(data)) % 64 == 0:
            _check_growth(check, text, release, choice // 64)

    atheris.Setup([*sys.argv, "-timeout=20", "-max_len=1024"], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
