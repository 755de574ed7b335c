"""Implements `validate_first`: the whole task is tried in check mode."""

from __future__ import annotations

from collections.abc import Sequence

from ..._engine import Outcome
from .application import Application
from .charts.task import Releases
from .job import Job
from .request import Input


def passes_validation(job: Job, given: Input, releases: Releases) -> bool:
    if not job.request.validate_first or job.options.dry_run:
        return True
    trial = job.in_check_mode()
    whole = releases.adjusted(trial.resolve(given))
    application = Application(trial, whole)
    application.apply()
    application.finish()
    if whole.is_incomplete:
        job.resolve(given)  # It reports the objects whose API is down.
    return has_passed(job, application.all_failures) and not whole.is_incomplete


def has_passed(job: Job, failures: Sequence[Outcome]) -> bool:
    for failure in failures:
        job.report.record(failure)
    if failures:
        job.report.warn("validate_first found an object that is refused, so the run stopped before it wrote any.")
    return not failures
