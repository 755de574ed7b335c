"""The errors that reach users as one message, with no traceback."""

from __future__ import annotations

from .reasons import AnyReason, Reason


class SteadyStateError(Exception):
    """Caught once, at the edge of a plugin. `reason` is a stable word for programs, the text is for people."""

    reason: AnyReason = Reason.FAILED

    def __init__(self, message: str, reason: AnyReason | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.reason


class InputError(SteadyStateError):
    """An option, a file or a manifest is malformed."""

    reason = Reason.BAD_INPUT


class MissingLibrary(SteadyStateError):
    reason = Reason.MISSING_LIBRARY

    def __init__(self, package: str) -> None:
        super().__init__(
            f"The Python package {package} is not installed for the interpreter that runs this task. "
            "Install the collection's requirements.txt with pip, or set ansible_python_interpreter."
        )
