"""One parent's failure stops no other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...._base.data import describe
from ...._base.errors import SteadyStateError
from ...._base.masking import scrubbed
from ...._base.reasons import Reason
from ...._cluster.errors import is_connection_failure
from ...._engine import Outcome
from ..core.results import Configuration


@contextmanager
def failing_alone(fail: Callable[[SteadyStateError], object]) -> Iterator[None]:
    """Hand an error to `fail`, and go on. Only a connection that fails ends the whole run."""
    try:
        yield
    except SteadyStateError as error:
        if is_connection_failure(error):
            raise
        fail(error)


def raise_unless_done(outcome: Outcome) -> None:
    """A child that has failed or was skipped fails its parent. The error goes into a status, so it holds no Secret."""
    child = outcome.target.manifest
    if error := outcome.error:
        raise SteadyStateError(f"{describe(child)}: {scrubbed(str(error), child, outcome.live)}", error.reason)
    if skipped := outcome.skip_reason:
        raise SteadyStateError(f"{describe(child)}: {skipped.msg}", skipped.reason)


def raise_if_it_has_problems(configuration: Configuration) -> None:
    if problems := configuration.problems:
        # A problem with no field is a read that failed.
        reason = Reason.NOT_TRUSTED if configuration.lacks_trust else Reason.BAD_INPUT if problems[0].field else None
        raise SteadyStateError(" ".join(problem.msg for problem in problems), reason)
