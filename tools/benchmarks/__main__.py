"""python -m tools.benchmarks [NAME...]"""

from __future__ import annotations

import importlib
import pkgutil
import sys

import tools.benchmarks
from tools.control_plane.binaries import SetupError
from tools.control_plane.checkout import collections_path
from tools.control_plane.processes import exit_on_sigterm


def main(chosen: list[str]) -> str | None:
    available = [module.name for module in pkgutil.iter_modules(tools.benchmarks.__path__) if module.name[0] != "_"]
    if unknown := set(chosen) - set(available):
        return f"No such benchmark: {', '.join(unknown)}. The benchmarks are: {', '.join(available)}."
    exit_on_sigterm()
    sys.path.insert(0, str(collections_path()))  # for those that call the collection in this process
    try:
        missed = [name for name in chosen or available if importlib.import_module(f"tools.benchmarks.{name}").main()]
    except SetupError as error:
        return str(error)
    return f"A target was missed in: {', '.join(missed)}." if missed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
