"""Writes every generated file: python -m tools.generate"""

from __future__ import annotations

from tools.control_plane.checkout import ROOT
from tools.generate import plugin_files


def main() -> None:
    # The collection imports its generated options, so those are written before anything imports the collection.
    _write(plugin_files.files())
    from tools.generate.everything import generated_files

    _write(generated_files())


def _write(files: dict[str, str]) -> None:
    for name, text in files.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
