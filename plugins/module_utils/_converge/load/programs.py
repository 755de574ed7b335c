"""Runs a program that renders manifests. What it prints may hold secrets, so it stays in memory."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..._errors import InputError, SteadyStateError
from ..._redaction import HIDDEN

TIMEOUT_SECONDS = 600
_LONGEST_REASON = 2000
_SHORTEST_SECRET = 6
# Both programs print a whole object, or a generator's literal, when they cannot read it.
_QUOTED_CONTENT = re.compile(r"(map\[\S*)?\{.{30,}\}|map\[.{30,}\]|(?<=literal source)s? .*|\b[\w.-]+=\S{6,}")
_LOG_LINE = re.compile(r"^(level=(WARN|INFO)|WARNING:|# Warning:|Use --debug flag).*", re.MULTILINE)


class SourceFailed(SteadyStateError):
    reason = "SourceFailed"


def find_program(names: Sequence[str], environ: Mapping[str, str], advice: str) -> str:
    """Return the path of the first of these programs that is installed."""
    if found := next(filter(None, (shutil.which(name, path=environ.get("PATH")) for name in names)), None):
        return str(Path(found).absolute())
    raise InputError(f"The program {names[0]} is not on the controller's PATH. {advice}", "MissingProgram")


def run_program(
    command: Sequence[str],
    environ: Mapping[str, str],
    subject: str,
    folder: Path | None = None,
    secrets: Iterable[str] = (),
) -> str:
    """Return the program's output. If it fails, raise its own reason, without any of `secrets`."""
    try:
        done = subprocess.run(
            command,
            env=environ,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SourceFailed(f"{subject}: {Path(command[0]).name} did not finish within {TIMEOUT_SECONDS} s.") from None
    except ValueError:
        raise InputError(f"{subject} has a character that no program can take.") from None
    if not done.returncode:
        return done.stdout
    reason = _LOG_LINE.sub("", done.stderr)
    for secret in sorted((each for each in set(secrets) if len(each) >= _SHORTEST_SECRET), key=len, reverse=True):
        reason = reason.replace(secret, HIDDEN)
    reason = " ".join(_QUOTED_CONTENT.sub(HIDDEN, reason).split())[:_LONGEST_REASON]
    raise SourceFailed(f"{subject}: {Path(command[0]).name} failed: {reason or f'exit code {done.returncode}'}")
