"""What the program that connects can offer: a folder for the run, a way to reach its user, and files it has opened."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field

from .._base.quick_dataclass import dataclass


@dataclass(frozen=True)
class HostEnvironment:
    run_folder: str | None = None  # shared by the tasks of one run, private to this user, and removed when the run ends
    terminal: str | None = None  # the device on which the user can answer a credential plugin
    kubeconfig_folders: Sequence[str] = ()  # where a relative `kubeconfig` option is looked for
    decrypted: Mapping[str, str] = field(default_factory=dict, repr=False)  # vaulted kubeconfigs as base64, by path
    show: Callable[[str], None] = lambda line: None  # shows a line of a credential plugin's stderr at once


def foreground_terminal() -> str | None:
    """Return the terminal on standard input, unless this is a background job, which must not take what is typed."""
    try:
        return os.ttyname(0) if os.tcgetpgrp(0) == os.getpgrp() else None
    except OSError:
        return None
