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
    own = [each for each in builder.section.get("containers", ()) if each.get("name") == builder.container_name]
    if builder.parent.scope.checks_languages and not any(each.get("args") or each.get("command") for each in own):
        check_flags(builder)
        check_mounted_files(builder)
