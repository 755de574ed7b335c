"""A script that asks conda-forge: `install PREFIX CACHE PACKAGE...` or `versions PACKAGE`."""

from __future__ import annotations

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

with suppress(ImportError):  # Its caller reports the missing library.
    import rattler
    from rattler.exceptions import SolverError

_CHANNELS = ["conda-forge"]


async def install(prefix: str, cache: str, *packages: str) -> None:
    records = await rattler.solve(_CHANNELS, packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=Path(prefix), cache_dir=Path(cache), show_progress=False)


async def versions(package: str) -> None:
    found = await rattler.Gateway().query(_CHANNELS, [rattler.Platform.current()], [package], recursive=False)
    print(*(record.version for records in found for record in records), flush=True)


def run(command: str, *arguments: str) -> str:
    """Return what went wrong, if anything did."""
    try:
        asyncio.run(install(*arguments) if command == "install" else versions(*arguments))
    except SolverError:
        return f"conda-forge has no {', '.join(arguments[2:])} for this platform ({rattler.Platform.current()})."
    except Exception as error:  # noqa: BLE001  # rattler's errors have no common base class
        return f"The packages could not be downloaded from conda-forge: {error}"
    return ""


if __name__ == "__main__":
    problem = run(*sys.argv[1:])
    print(problem, file=sys.stderr, flush=True)
    os._exit(1 if problem else 0)  # rattler's runtime can crash while the interpreter shuts down
