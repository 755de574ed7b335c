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
    or for each of O(workloads). Whatever someone adds to a collector's spec by hand is removed, except for an image.
  - An entry of O(workloads) can also give a Deployment the sidecar, and have KEDA scale it on its own metrics.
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
      - A bad entry fails, and the others go on.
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
        description: The metrics to export. Those of O(workloads[].autoscaling) are added. With none, all are exported.
        type: list
        elements: str
      owner_reference:
        description: The owner of the collector and of the ScaledObject, as for M(steadystate.k8s.converge).
        type: dict
      deployment:
        description:
          - A Deployment in the same namespace, which must exist. Its pods get the sidecar, and roll whenever the collector changes.
          - When the entry no longer names it, its annotations are taken back.
        type: str
      autoscaling:
        description: Keeps a KEDA C(ScaledObject) for O(workloads[].deployment), under the same name.
        type: dict
        suboptions:
          min_replicas:
            description: The fewest replicas, as a whole number; 1 if unset.
            type: raw
          max_replicas:
            description: The most replicas, as a whole number. It must be given.
            type: raw
          metrics:
            description: What to scale on. There must be at least one.
            type: list
            elements: dict
            suboptions:
              name:
                description: The metric's bare name. It is summed over the Deployment's pods.
                type: str
              target:
                description: The value that one replica should carry, as a number above 0.
                type: raw
              operation_over_time:
                description: How the scaler combines recent samples. One of V(last_one), V(avg), V(min), V(max), V(rate) and V(count).
                type: str
  image:
    description:
      - The collectors' image. It needs the processors C(resourcedetection) and C(transform).
      - Without it, an image that someone else set stays. Where the operator would inject the core distribution, which
        lacks those processors, a collector gets the distribution C(-k8s) of the same version.
    type: str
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
    description: V(absent) takes back all that O(workloads) made, or else deletes all discovered collectors in O(namespaces).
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

- name: Run the workers, and leave their number to the autoscaler
  steadystate.k8s.converge:
    src: examples/autoscaling/worker.yaml

- name: Scale them on the length of their own queue
  steadystate.k8s.otel_collector:
    workloads:
      - name: worker
        namespace: default
        deployment: worker
        autoscaling:
          max_replicas: 10
          metrics:
            - {name: jobs_waiting, target: 5}
"""

RETURN = r"""
summary:
  description: How many objects met each outcome, as for M(steadystate.k8s.converge).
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
