"""The objects that run a VM, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: vmoperator_children
short_description: Make the objects that run one of VM-Operator's VMs, with no cluster
version_added: 0.2.0
description:
  - Gives what M(steadystate.k8s.vmoperator_runner) would write for the VM, but for its record. A VM that fails a guard is an error that names the field.
  - A new display Secret has a password that is new at each call, and has already expired.
  - A VM without a C(uid) gives objects without an owner.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.vmoperator
  - steadystate.k8s.vmoperator.password
positional: pools, existing
options:
  _input:
    description: The VirtualMachine. It may lack the CRD's defaults.
    type: dict
    required: true
  pools:
    description: The VmPools of its namespace.
    type: list
    elements: dict
    default: []
  existing:
    description: The ConfigMaps, Secrets, PersistentVolumeClaims, pods and Services that its namespace already holds.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: Show the configuration that a VM's runner would get
  ansible.builtin.debug:
    msg: "{{ (vm | steadystate.k8s.vmoperator_children(allowed_bridges=['br-lab']) | first).data['config.yaml'] }}"
  vars:
    vm:
      apiVersion: vmoperator.jdrupes.org/v1
      kind: VirtualMachine
      metadata: {name: desk-1, namespace: desktops}
      spec:
        vm:
          maximumCpus: 2
          networks: [{tap: {bridge: br-lab}}]
"""

RETURN = r"""
_value:
  description: The ConfigMap, then the Secret, the claims and the pod that must be created, and then the Service.
  type: list
  elements: dict
"""

from typing import Any

from ..module_utils._base.data import Manifest, plain
from ..module_utils._features.vmoperator.runner.offline import children_offline
from ..plugin_utils.filters import as_filter


def vmoperator_children(definition: Manifest, pools: Any = None, existing: Any = None, **options: Any) -> Any:
    return plain(children_offline(definition, pools, existing, options))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"vmoperator_children": as_filter(vmoperator_children)}
