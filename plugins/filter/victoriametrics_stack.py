"""The VictoriaMetrics programs' configuration, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: victoriametrics_stack
short_description: Make the configuration of vmagent, vmalert, Alertmanager and vmauth, with no cluster
version_added: 0.2.0
description:
  - Gives the documents that each parent among the objects would run on. A broken child is left out, and the others go on.
  - The documents hold the values of Secrets, so use C(no_log) where the result could be printed.
  - A generated password is new at each call, unless the VMUser's Secret is among the objects.
  - Read rules with the C(file) lookup or from a module's result. In playbook variables Ansible would evaluate their templates.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics_stack
  - steadystate.k8s.victoriametrics_stack.generation
positional: trusted_namespaces
options:
  _input:
    description: The parents, their children, and the Namespaces, Secrets and ConfigMaps that they need. Other kinds are ignored.
    type: list
    elements: dict
    required: true
  trusted_namespaces:
    description: The namespaces whose parents may select children, and discover targets, in others. V(*) means all.
    type: list
    elements: str
    default: []
  namespaces:
    description: The namespaces that are served. Empty means all. With a list, the parents' namespace selectors are ignored.
    type: list
    elements: str
    default: []
  cluster_domain_name:
    description: The default of a VMCluster's C(clusterDomainName).
    type: str
  config_data_budget_bytes:
    description: The compressed size above which a list of jobs or of rule groups is split.
    type: int
    default: 524288
  max_rule_config_maps:
    description: How many ConfigMaps the rules of one VMAlert may fill.
    type: int
    default: 32
"""

EXAMPLES = r"""
- name: Show a vmagent's jobs
  ansible.builtin.debug:
    msg: "{{ stack.configs['Secret/shop/vmagent-main/vmagent.yaml.gz'].scrape_configs }}"
  vars:
    stack: "{{ objects | steadystate.k8s.victoriametrics_stack }}"
    objects:
      - apiVersion: operator.victoriametrics.com/v1beta1
        kind: VMAgent
        metadata: {name: main, namespace: shop}
        spec:
          selectAllByDefault: true
          remoteWrite: [{url: "http://store.example:8428/api/v1/write"}]
      - apiVersion: operator.victoriametrics.com/v1beta1
        kind: VMStaticScrape
        metadata: {name: database, namespace: shop}
        spec:
          targetEndpoints: [{targets: ["database.example:9187"]}]
"""

RETURN = r"""
_value:
  description: The documents and the faults.
  type: dict
  contains:
    configs:
      description: Each parsed document, under the C(KIND/NAMESPACE/NAME/KEY) of the Secret or ConfigMap that holds it.
      type: dict
    problems:
      description: The faults of the parents and of the children that they select, as for P(steadystate.k8s.victoriametrics_problems#filter).
      type: list
      elements: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._data import Manifest, plain, type_name
from ..module_utils._errors import InputError
from ..module_utils._features.victoriametrics_stack.core.objects import Inventory, each_as_plain
from ..module_utils._features.victoriametrics_stack.core.scope import Run
from ..module_utils._features.victoriametrics_stack.core.settings import Settings
from ..module_utils._features.victoriametrics_stack.stack import all_problems, configurations
from ..plugin_utils.filters import as_filter


def victoriametrics_stack(
    definition: list[Any], trusted_namespaces: Any = None, *, warn: Callable[[str], None], **options: Any
) -> Manifest:
    settings = Settings.parse({**options, "trusted_namespaces": trusted_namespaces})
    for index, manifest in enumerate(definition):
        if manifest is not None and not isinstance(manifest, dict):
            raise InputError(f"item {index + 1} must be a manifest, not {type_name(manifest)}.")
    results = configurations(Run(Inventory(filter(None, definition), warn), settings, warn))
    configs = {
        f"{document.kind}/{result.parent.namespace}/{document.name}/{document.key}": plain(document.data)
        for result in results
        for document in result.documents
    }
    return {"configs": configs, "problems": plain([problem._asdict() for problem in all_problems(results)])}


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"victoriametrics_stack": as_filter(victoriametrics_stack, takes=list, copy=each_as_plain)}
