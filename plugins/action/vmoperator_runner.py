"""Written by `make generate`. Edit the module or the registry, not this file."""

from __future__ import annotations

from ..modules.vmoperator_runner import MODULE
from ..plugin_utils.action import ClusterAction


class ActionModule(ClusterAction):
    module = MODULE
