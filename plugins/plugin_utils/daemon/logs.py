"""Logs one line for each event to stderr, for the daemon and for its libraries."""

from __future__ import annotations

import logging
from collections.abc import Callable

from ..json_log import LogFormat
from . import metrics


class _JsonFormatter(logging.Formatter):
    def __init__(self, form: LogFormat) -> None:
        super().__init__()
        self._form = form

    def format(self, record: logging.LogRecord) -> str:
        details = {"error": self.formatException(record.exc_info)} if record.exc_info else {}
        caller = f"{record.filename}:{record.lineno}"
        return self._form.line(record.created, record.levelname.lower(), caller, record.getMessage(), details)


class _CountingHandler(logging.StreamHandler):  # type: ignore[type-arg]
    def emit(self, record: logging.LogRecord) -> None:
        metrics.LOG_MESSAGES.labels(record.levelname.lower()).inc()
        super().emit(record)


def set_up_logging(level: str, form: LogFormat | None, redact: Callable[[str], str]) -> None:
    def redact_record(record: logging.LogRecord) -> bool:
        record.msg = redact(record.getMessage())
        record.args = None
        return True

    handler = _CountingHandler()
    handler.addFilter(redact_record)
    handler.setFormatter(_JsonFormatter(form) if form else logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    # Many watches can end at once, and the pool has no room for all their connections. Nothing is lost.
    logging.getLogger("urllib3.connectionpool").addFilter(lambda record: "pool is full" not in record.getMessage())
