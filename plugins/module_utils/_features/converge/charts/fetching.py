"""Brings a chart onto this machine, once for all that a task does with it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..sources.programs import run_program
from .helm_errors import fetching_error
from .options import Chart


def fetched(chart: Chart, program: str, environ: Mapping[str, str], folder: Path) -> Path:
    """Return the chart's folder or archive. One that is not local is downloaded into `folder`."""
    if not chart.repo and os.path.exists(chart.chart):
        return Path(os.path.abspath(chart.chart))
    destination = folder / "chart"
    destination.mkdir()
    flags = [f"--{name}={value}" for name, value in (("version", chart.version), ("repo", chart.repo)) if value]
    command = [program, "pull", f"--destination={destination}", *flags, "--", chart.chart]
    run_program(command, environ, f"{chart.option} {chart.chart}", fetching_error, folder)
    return next(destination.iterdir())
