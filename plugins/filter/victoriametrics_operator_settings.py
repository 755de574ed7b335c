"""The VictoriaMetrics operator's settings as the collection's options, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: victoriametrics_operator_settings
short_description: Turn the VictoriaMetrics operator's Deployment into options
version_added: 0.3.0
description:
  - Reads the variables and flags of the operator's container, and gives the options with which
    M(steadystate.k8s.victoriametrics_stack) and M(steadystate.k8s.victoriametrics_convert) make the same objects.
  - It gives no C(trusted_namespaces). The operator trusts all namespaces, and you must decide whether to go on doing so.
  - A version is among the options only if the Deployment sets it. Otherwise each workload keeps its tag.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
options:
  _input:
    description: The operator's Deployment.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the options that the operator's settings call for
  ansible.builtin.debug:
    msg: "{{ operator | steadystate.k8s.victoriametrics_operator_settings }}"
  vars:
    operator:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: vm-operator, namespace: monitoring}
      spec:
        template:
          spec:
            containers:
              - name: operator
                env:
                  - {name: VM_VMAGENTDEFAULT_USEDEFAULTRESOURCES, value: "false"}
"""

RETURN = r"""
_value:
  description: The options, and what they cannot express.
  type: dict
  contains:
    stack:
      description: The options of M(steadystate.k8s.victoriametrics_stack).
      type: dict
    convert:
      description: The options of M(steadystate.k8s.victoriametrics_convert), or null if the operator converts nothing.
      type: dict
    not_carried:
      description: A row with a C(name) and a C(msg) for each setting that has no counterpart, or whose value is not in the Deployment.
      type: list
      elements: dict
"""

from typing import Any

from ..module_utils._base.data import Manifest
from ..module_utils._features.victoriametrics_stack.operator_settings import operator_settings
from ..plugin_utils.filters import as_filter


def victoriametrics_operator_settings(definition: Manifest) -> Manifest:
    return operator_settings(definition)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"victoriametrics_operator_settings": as_filter(victoriametrics_operator_settings)}
