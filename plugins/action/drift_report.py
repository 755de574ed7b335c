"""Adds the controllers' results."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import DETAIL, OUTCOME, with_results


class ActionModule(ClusterAction):
    def arguments(self) -> dict[str, Any]:
        return with_results(super().arguments(), self.variables, OUTCOME + DETAIL)
