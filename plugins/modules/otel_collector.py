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

from ..module_utils._data import check_namespaces
from ..module_utils._errors import InputError
from ..module_utils._features.kserve.config import Section
from ..module_utils._features.kserve.reading import KSERVE_OPTIONS, KServe, config_map_named
from ..module_utils._features.otel.controller import Collectors, parse_workloads
from ..module_utils._features.otel.rules import CollectorConfig
from ..module_utils._task import MISSING_CRDS_OPTION, Module, Task

OPTIONS = {
    "workloads": {
        "type": "list",
        "elements": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "namespace": {"type": "str", "required": True},
            "annotations": {"type": "dict"},
            "metric_names": {"type": "list", "elements": "str"},
            "owner_reference": {"type": "dict"},
        },
    },
    "namespaces": {"type": "list", "elements": "str", "default": []},
    "prune": {"type": "bool", "default": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    **KSERVE_OPTIONS,
    **MISSING_CRDS_OPTION,
}


def otel_collector(task: Task) -> None:
    params = task.params
    if params["state"] == "absent" and "workloads" in task.given_as_null:
        raise InputError(
            "workloads is null, so nothing was deleted. List the collectors to delete, "
            "or leave workloads out to delete every discovered collector in namespaces."
        )
    namespaces = check_namespaces(params["namespaces"])
    config_map = config_map_named(params["kserve_config_map"])
    config = None if params["kserve_config"] is None else CollectorConfig.parse(Section.parse(params["kserve_config"]))
    workloads = None if params["workloads"] is None else parse_workloads(params["workloads"], namespaces)

    kserve = KServe(task.cluster, namespaces, config_map, task.report.warn)
    collectors = Collectors(task.cluster, kserve, namespaces, config, task.report, task.check_mode)
    if workloads is None and params["state"] == "absent":
        collectors.remove_discovered()
    elif workloads is None:
        collectors.converge_discovered(params["prune"])
        task.warn_about_missing_namespaces(namespaces)
    elif params["state"] == "absent":
        collectors.remove_workloads(workloads)
    else:
        collectors.converge_workloads(workloads)


MODULE = Module(OPTIONS, otel_collector)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
