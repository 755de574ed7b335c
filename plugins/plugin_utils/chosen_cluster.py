"""Gives the tasks of the role reconcile the cluster that reconcile_kubeconfig and reconcile_context choose.

The role cannot use module_defaults for this: they would replace those that a play sets for the same action group.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.data import plain
from ..module_utils._base.errors import InputError
from ..module_utils._manager.variables import CLUSTER_OPTIONS, RECONCILE

_IN_THE_ROLE = "__reconcile_task"


def chosen_cluster(variables: Mapping[str, Any], templar: Any) -> dict[str, Any]:
    """Return the connection options that the variables set. Outside the role there are none."""
    if _IN_THE_ROLE not in variables:
        return {}
    chosen = {}
    for option in CLUSTER_OPTIONS:
        name = f"{RECONCILE}_{option}"
        try:
            value = variables.get(name) and plain(templar.template(variables[name]))
        except (AnsibleError, InputError) as error:
            # The rest of Ansible's message may quote the template, and a kubeconfig holds credentials.
            undefined = re.search(r"'[A-Za-z_]\w*' is undefined", str(error))
            why = f": {undefined[0]}" if undefined else ""
            raise InputError(f"{name} cannot be evaluated{why}. Define the variables and files that it uses.") from None
        if value:
            chosen[option] = value
    return chosen
