from __future__ import annotations

from ..plugin_utils.action import ClusterAction


class ActionModule(ClusterAction):
    pass
