"""Follows the file of --settings, and keeps the last good one."""

from __future__ import annotations

import argparse
import logging
import os
import threading
from collections.abc import Callable

from ...module_utils._base.errors import InputError, SteadyStateError
from . import metrics
from .controllers.settings import MOST_BYTES
from .options import Options

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


class SettingsWatch:
    """It compares the content, so it sees an edit, a rename, and the swap of a link by which a ConfigMap is updated."""

    def __init__(self, flags: argparse.Namespace, options: Options) -> None:
        self._flags = flags
        self._can_change = os.path.isfile(flags.settings)  # a pipe can be read only once
        self._judged = self._content()
        self.options = Options.of(flags, options) if self._can_change else options  # It may have changed just now.

    def run(self, take_up: Callable[[Options], None], stop: threading.Event) -> None:
        before = self._judged
        while self._can_change and not stop.wait(_POLL_SECONDS):
            content = self._content()
            # A file that is half written can be valid, and lack the line that confines a controller.
            if content == before and content != self._judged:
                self._judge(content, take_up)
            before = content

    def _judge(self, content: bytes | None, take_up: Callable[[Options], None]) -> None:
        try:
            if content is not None and not content.strip():  # as a failed template or a full disk leaves it
                raise InputError(f"--settings {self._flags.settings} is blank. For the defaults, write {{}} into it.")
            options = self._read_again()
            if self._content() != content:
                return
            take_up(options)
        except SteadyStateError as error:
            metrics.SETTINGS_REFUSED.set(1)
            metrics.ERRORS.labels("settings", error.reason).inc()
            log.error("%s The last good settings stay in use.", error)
        else:
            self.options = options
            metrics.SETTINGS_REFUSED.set(0)
            metrics.SETTINGS_RELOADS.inc()
            log.info("Reloaded %s", self._flags.settings)
        self._judged = content

    def _read_again(self) -> Options:
        options = Options.of(self._flags, self.options)
        for name in ("kubeconfig", "context"):
            if options.connection[name] != self.options.connection[name]:
                raise InputError(f"--settings {self._flags.settings}: reconcile_{name} can change only with a restart.")
        return options

    def _content(self) -> bytes | None:
        if not self._can_change:
            return None
        try:
            with open(self._flags.settings, "rb") as file:
                return file.read(MOST_BYTES + 1)
        except OSError:
            return None
