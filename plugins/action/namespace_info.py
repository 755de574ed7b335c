"""Leaves out the namespaces in which a controller has read an object."""

from __future__ import annotations

from typing import Any

from ..module_utils._task import SEEN_NAMESPACES
from ..plugin_utils.action import ClusterAction
from ..plugin_utils.results import with_results


class ActionModule(ClusterAction):
    def arguments(self) -> dict[str, Any]:
        arguments = with_results(super().arguments(), self.variables, [SEEN_NAMESPACES])
        seen = [name for result in arguments.pop("results", {}).values() for name in result.get(SEEN_NAMESPACES, [])]
        if isinstance(arguments.get("namespaces"), list):
            arguments["namespaces"] = [name for name in arguments["namespaces"] if name not in seen]
        return arguments
