"""Runs a controller up to its first request, which finds every fault that can be found without a cluster."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, NoReturn

from ..module_utils._controller.context import Context
from ..module_utils._controller.controller import Arguments, Controller
from ..module_utils._task import Task


class _NeedsCluster(Exception):
    pass


def check_offline(controller: Controller[Any], task: Task) -> dict[str, Any]:
    """Raise what the controller raises before it connects, and otherwise return the namespaces that it works in."""
    settings = controller.parse(Arguments(task.params, task.given_as_null, task.report.warn))
    context = Context(_stop, task.report, task.check_mode, settings.namespaces, task.read_file, dict(os.environ))
    with suppress(_NeedsCluster):
        controller.run(context, settings)
    return {"namespaces": list(settings.namespaces)}


def _stop() -> NoReturn:
    raise _NeedsCluster
