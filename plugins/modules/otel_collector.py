# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: otel_collector
short_description: Keep OpenTelemetry sidecar collectors for KServe models or any pod
version_added: 0.1.0
description:
  - Makes one sidecar C(OpenTelemetryCollector) for each InferenceService component that autoscales on its own metrics,
    or for each of O(workloads). Whatever someone adds to a collector's spec by hand is removed.
  - A collector without the label C(steadystate.k8s/source) is someone else's. It is reported as skipped, and never written.
  - The annotation C(serving.kserve.io/stop=true) removes a collector.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
  - steadystate.k8s.cluster.missing_crds
  - steadystate.k8s.kserve
options:
  workloads:
    description:
      - The collectors to keep, in place of discovery. No other name is touched, and nothing is pruned.
      - With O(state=absent) a null is an error, since it is more often an unset variable than a wish to delete every discovered collector.
    type: list
    elements: dict
    suboptions:
      name:
        description: The collector's name, which the pods give in C(sidecar.opentelemetry.io/inject).
        type: str
        required: true
      namespace:
        description: The collector's namespace.
        type: str
        required: true
      annotations:
        description: Copied to the collector. C(prometheus.kserve.io/port) chooses the port to scrape, 8080 otherwise.
        type: dict
      metric_names:
        description: The metrics to export. With none, all are exported.
        type: list
        elements: str
      owner_reference:
        description: The collector's owner, as for M(steadystate.k8s.converge).
        type: dict
  namespaces:
    description: Where to discover InferenceServices. Empty means everywhere.
    type: list
    elements: str
    default: []
  prune:
    description: Whether to delete discovered collectors, in O(namespaces), whose component no longer needs one.
    type: bool
    default: true
  state:
    description: V(absent) deletes the collectors of O(workloads), or else all discovered ones in O(namespaces).
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Give every InferenceService that needs one its collector
  steadystate.k8s.otel_collector:

- name: Export one metric from any pod that asks for the sidecar called worker
  steadystate.k8s.otel_collector:
    workloads:
      - name: worker
        namespace: default
        annotations:
          prometheus.kserve.io/port: "9100"
        metric_names:
          - jobs_waiting
"""

RETURN = r"""
summary:
  description: How many collectors met each outcome, as for M(steadystate.k8s.converge).
  returned: always
  type: dict
changes:
  description: One row for each object that was not unchanged, as for M(steadystate.k8s.converge).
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

from ..module_utils._features.otel.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("otel_collector", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
