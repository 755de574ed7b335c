"""Adds the collection's version and the controllers' results, which only the controller can read."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import OUTCOME, with_results
from ..plugin_utils.version import collection_version


class ActionModule(ClusterAction):
    def arguments(self) -> dict[str, Any]:
        return {"version": collection_version(), **with_results(super().arguments(), self.variables, OUTCOME)}
