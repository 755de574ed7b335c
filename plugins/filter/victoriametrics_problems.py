"""The validation of VictoriaMetrics objects, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: victoriametrics_problems
short_description: Validate one object of the VictoriaMetrics operator, with no cluster
version_added: 0.2.0
description:
  - Validates a VMServiceScrape, VMPodScrape, VMProbe, VMNodeScrape, VMStaticScrape, VMScrapeConfig, VMRule,
    VMAlertmanagerConfig or VMUser, or a VMSingle, VMCluster, VMAgent, VMAlert, VMAlertmanager, VMAuth, VLSingle,
    VLCluster, VLAgent, VLogs, VTSingle or VTCluster. Any other kind is an error.
  - It looks at the object alone. P(steadystate.k8s.victoriametrics_stack#filter) also finds missing Secrets and clashes.
  - Read rules with the C(file) lookup or from a module's result. In playbook variables Ansible would evaluate their templates.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics_stack
options:
  _input:
    description: The object's manifest.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Check a rule
  ansible.builtin.assert:
    that: problems == []
    fail_msg: "{{ problems | map(attribute='msg') }}"
  vars:
    problems: "{{ rule | steadystate.k8s.victoriametrics_problems }}"
    rule:
      apiVersion: operator.victoriametrics.com/v1beta1
      kind: VMRule
      metadata: {name: web, namespace: shop}
      spec:
        groups:
          - name: web
            rules: [{alert: WebIsDown, expr: up == 0}]
"""

RETURN = r"""
_value:
  description:
    - A row for each fault, up to 20, and none if the object is valid.
    - Each has the object's C(kind), C(namespace) and C(name), the C(field) at fault, and a C(msg).
  type: list
  elements: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._base.data import Manifest, plain
from ..module_utils._features.victoriametrics_stack.core.objects import as_plain
from ..module_utils._features.victoriametrics_stack.core.scope import Run
from ..module_utils._features.victoriametrics_stack.core.settings import Settings
from ..module_utils._features.victoriametrics_stack.stack import problems_of
from ..plugin_utils.filters import as_filter


def victoriametrics_problems(definition: Manifest, *, warn: Callable[[str], None], **options: Any) -> Any:
    return plain([problem._asdict() for problem in problems_of(definition, Run(None, Settings.parse(options), warn))])


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"victoriametrics_problems": as_filter(victoriametrics_problems, copy=as_plain)}
