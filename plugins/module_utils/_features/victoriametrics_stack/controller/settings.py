"""The options of a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from ...._base.data import plain
from ...._base.errors import InputError
from ...._controller.controller import Arguments
from ..core.settings import Settings
from ..stack import PARENTS


@dataclass(frozen=True)
class StackSettings:
    rendering: Settings
    kinds: Sequence[str]
    adopt: bool
    wait_timeout: float

    @property
    def namespaces(self) -> Sequence[str]:
        return self.rendering.namespaces


def parse(arguments: Arguments) -> StackSettings:
    if not 0 <= arguments["wait_timeout"] < math.inf:
        raise InputError(f"wait_timeout: {arguments['wait_timeout']} is not allowed. Give 0 or more seconds.")
    names = {each.name for each in fields(Settings)}
    rendering = Settings.parse({name: plain(value) for name, value in arguments.values.items() if name in names})
    kinds = [kind for kind in PARENTS if kind in (arguments["kinds"] or PARENTS)]
    return StackSettings(rendering, kinds, arguments["adopt"], arguments["wait_timeout"])
