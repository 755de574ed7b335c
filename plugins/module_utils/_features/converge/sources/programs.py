"""Runs a program that renders manifests. What it prints may hold secrets, so it stays in memory."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...._base.errors import InputError, SteadyStateError
from ...._base.reasons import Reason

TIMEOUT_SECONDS = 600
_VERDICT = re.compile(r"^[Ee]rror: ", re.MULTILINE)
_DEBUG_ADVICE = re.compile(r"^Use --debug flag.*", re.MULTILINE)


class SourceFailed(SteadyStateError):
    reason = Reason.SOURCE_FAILED


def find_program(names: Sequence[str], environ: Mapping[str, str], advice: str) -> str:
    """Return the path of the first of these programs that is installed."""
    if found := next(filter(None, (shutil.which(name, path=environ.get("PATH")) for name in names)), None):
        return str(Path(found).absolute())
    raise InputError(f"The program {names[0]} is not on the PATH. {advice}", Reason.MISSING_PROGRAM)


def run_program(
    command: Sequence[str],
    environ: Mapping[str, str],
    subject: str,
    explain: Callable[[str], str] | None,
    folder: Path | None = None,
    descriptors: Sequence[int] = (),
) -> bytes:
    """Return the program's output. If it fails, `explain` gets its error and returns what may be shown of that.

    With no `explain`, the output is returned even then.
    """
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            env=environ,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=descriptors,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SourceFailed(f"{subject}: {name} did not finish within {TIMEOUT_SECONDS} s.") from None
    except ValueError:
        raise InputError(f"{subject} has a character that no program can take.") from None
    if not (done.returncode and explain):
        return done.stdout
    error = _DEBUG_ADVICE.sub("", done.stderr.decode(errors="replace"))
    if verdict := _VERDICT.search(error):  # What comes before it is the program's log.
        error = error[verdict.start() :]
    reason = explain(error.strip()) if error.strip() else f"exit code {done.returncode}"
    raise SourceFailed(f"{subject}: {name} failed: {reason}")
