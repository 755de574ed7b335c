"""What a program checks only when it starts: its flags, and the files that its pod mounts for them.

    flags.py          whether the program has each flag, and which field gave it
    flag_names.py     the flags by program and release
    flag_values.py    what one flag's value must be
    flag_sets.py      what several flags must be together
    mounted_files.py  vmauth's external configuration, and vmalert's notifiers

The text that we copy into a document is judged by the generator of that document.
"""

from __future__ import annotations

from ..workloads.pod_builder import PodBuilder
from .flags import check_flags
from .mounted_files import check_mounted_files


def check_start(builder: PodBuilder) -> None:
    """Refuse a component whose program would not start."""
    has_own_command = any(each.get("args") or each.get("command") for each in builder.main_overrides)
    if builder.parent.scope.checks_languages and not has_own_command:
        check_flags(builder)
        check_mounted_files(builder)
