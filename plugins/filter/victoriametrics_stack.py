"""The objects and the configuration of a VictoriaMetrics stack, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: victoriametrics_stack
short_description: Make the objects and the configuration of a VictoriaMetrics stack, with no cluster
version_added: 0.2.0
description:
  - Gives the workloads, Services, Secrets and other objects of each parent in the input, and the documents that it would run on.
    A broken selected object is left out, and the others go on.
  - The objects and the documents hold the values of Secrets, so use C(no_log) where the result could be printed.
  - A generated password is new at each call, unless the VMUser's Secret is among the objects.
  - Read rules with the C(file) lookup or from a module's result. In playbook variables Ansible would evaluate their templates.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics_stack
  - steadystate.k8s.victoriametrics_stack.generation
  - steadystate.k8s.victoriametrics_stack.workloads
positional: trusted_namespaces
options:
  _input:
    description: The parents, the objects that they select, and the Namespaces, Secrets, ConfigMaps and StatefulSets that they need. Other kinds are ignored.
    type: list
    elements: dict
    required: true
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
  description: The objects, the documents and the faults.
  type: dict
  contains:
    objects:
      description: The objects of each parent that has no fault. Their owner references have a C(uid) only if the parent has one.
      type: list
      elements: dict
    configs:
      description: Each parsed document, under the C(KIND/NAMESPACE/NAME/KEY) of the Secret or ConfigMap that holds it.
      type: dict
    problems:
      description: The faults of the parents and of the objects that they select, as for P(steadystate.k8s.victoriametrics_problems#filter).
      type: list
      elements: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._base.data import Manifest, plain, type_name
from ..module_utils._base.errors import InputError
from ..module_utils._features.victoriametrics_stack.core.objects import Inventory, each_as_plain
from ..module_utils._features.victoriametrics_stack.core.platform import Platform
from ..module_utils._features.victoriametrics_stack.core.scope import Run
from ..module_utils._features.victoriametrics_stack.core.settings import Settings
from ..module_utils._features.victoriametrics_stack.stack import (
    all_problems,
    children,
    without_clashes,
)
from ..module_utils._features.victoriametrics_stack.workloads.render import identity_of
from ..plugin_utils.filters import as_filter


def victoriametrics_stack(
    definition: list[Any], trusted_namespaces: Any = None, *, warn: Callable[[str], None], **options: Any
) -> Manifest:
    settings = Settings.parse({**options, "trusted_namespaces": trusted_namespaces})
    for index, manifest in enumerate(definition):
        if manifest is not None and not isinstance(manifest, dict):
            raise InputError(f"item {index + 1} must be a manifest, not {type_name(manifest)}.")
    inventory = Inventory(filter(None, definition), warn)
    platform = Platform(token_account=inventory.token_account)
    run = Run(inventory, settings, warn, platform=platform, spells_out_defaults=False)
    rendered = without_clashes(children(run))
    results = [each.configuration for each in rendered]
    objects = {identity_of(manifest): manifest for each in rendered for manifest in each.objects}
    configs = {
        f"{document.kind}/{result.parent.namespace}/{document.name}/{document.key}": plain(document.data)
        for result in results
        for document in result.documents
    }
    problems = plain([problem._asdict() for problem in all_problems(results)])
    return {"objects": list(objects.values()), "configs": configs, "problems": problems}


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"victoriametrics_stack": as_filter(victoriametrics_stack, takes=list, copy=each_as_plain)}
