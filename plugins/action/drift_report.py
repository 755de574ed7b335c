"""Adds the controllers' results."""

from __future__ import annotations

from typing import Any

from ..modules.drift_report import MODULE
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import DETAIL, OUTCOME, with_results


class ActionModule(ClusterAction):
    module = MODULE

    def arguments(self) -> dict[str, Any]:
        return with_results(super().arguments(), self.variables, OUTCOME + DETAIL)
