# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: victoriametrics_convert
short_description: Keep VictoriaMetrics objects in step with Prometheus operator objects
version_added: 0.1.0
description:
  - Gives each ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig and AlertmanagerConfig a VictoriaMetrics
    counterpart of the same name, and reports each field that has none. Switch the operator's own converter off first.
  - Targets get the label C(steadystate.k8s/converted-from). One without it is someone else's, and is skipped.
  - The operator's annotations C(operator.victoriametrics.com/ignore-prometheus-updates) and
    C(operator.victoriametrics.com/merge-meta-strategy) on a target are obeyed.
  - A source that is malformed or refused stops no other. The task fails at its end, and names each.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.victoriametrics
  - steadystate.k8s.victoriametrics.kinds
options:
  namespaces:
    description:
      - Where to convert. Empty means everywhere. With any, nothing outside them is read.
      - While it is empty and another converter's targets exist, nothing new is converted without O(adopt).
    type: list
    elements: str
    default: []
  owner_references:
    description: Whether each source owns its target, so that Kubernetes deletes the target with it.
    type: bool
    default: false
  adopt:
    description: Whether to take over targets that a person or the operator's converter wrote, unless something else controls them.
    type: bool
    default: false
  prune:
    description: Whether to delete our targets, of O(kinds) in O(namespaces), whose source is gone. Otherwise each is reported.
    type: bool
    default: false
  state:
    description: V(absent) deletes all our targets of O(kinds) in O(namespaces). Sources are never written.
    type: str
    choices: [present, absent]
    default: present
  missing_crds:
    description:
      - With V(skip), the task is skipped on a cluster that has none of the targets' CRDs, or none of the sources'.
      - Otherwise a kind whose source CRD is missing is reported as skipped, and a source whose target CRD is missing fails.
    type: str
    choices: [fail, skip]
    default: fail
"""

EXAMPLES = r"""
- name: Convert everything, and delete what has lost its source
  steadystate.k8s.victoriametrics_convert:
    prune: true

- name: Take over one namespace's rules from the operator's converter, under Argo CD
  steadystate.k8s.victoriametrics_convert:
    namespaces: [default]
    kinds: [PrometheusRule]
    adopt: true
    argocd_ignore: true
"""

RETURN = r"""
dropped:
  description: A row for each source with fields or relabel rules that were not carried.
  returned: when the sources were read
  type: list
  elements: dict
  sample:
    - {kind: ServiceMonitor, namespace: shop, name: web, paths: ["spec.endpoints[0].enableHttp2"]}
summary:
  description: How many targets met each outcome, as for M(steadystate.k8s.converge).
  returned: always
  type: dict
changes:
  description: One row for each object that was not unchanged, as for M(steadystate.k8s.converge). The name V(*) stands for a whole kind.
  returned: always
  type: list
  elements: dict
api:
  description: Requests made.
  returned: always
  type: dict
seconds:
  description: How long the work took.
  returned: always
  type: float
"""

from ..module_utils._features.victoriametrics.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("victoriametrics_convert", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
