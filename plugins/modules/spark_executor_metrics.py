# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: spark_executor_metrics
short_description: Count Spark's executors and applications
version_added: 0.1.0
description:
  - Keeps the Spark operator's executor and application metrics in a ledger, a ConfigMap. Each run replays the events since the last,
    so those that lived and died in between are counted, and runs that overlap or are killed count nothing twice.
  - The counters are exact while runs are at most 60 seconds apart and the API server is not restarted. Otherwise see RV(gaps).
  - A change of O(prefix), O(labels) or O(namespaces) starts the counters again, and one of O(selector) those of the executors.
  - A run with nothing new saves its place in the event stream, and reports no change. Check mode saves and publishes nothing.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
requirements:
  - prometheus-client >= 0.20, for O(textfile) and O(pushgateway)
options:
  namespaces:
    description: Where to count executors. Empty means everywhere.
    type: list
    elements: str
    default: []
  selector:
    description:
      - Which pods are executors, as for C(kubectl -l), or a mapping of labels, or one with C(matchLabels) and C(matchExpressions).
      - Empty means C(spark-role=executor,sparkoperator.k8s.io/launched-by-spark-operator=true). It does not select among applications.
    type: raw
    default: ""
    version_added: 0.3.0
  applications:
    description: Whether to count the SparkApplications of C(sparkoperator.k8s.io/v1beta2) too. Turning it on keeps the executors' counts.
    type: bool
    default: false
    version_added: 0.3.0
  prefix:
    description: Put before each metric's name, with no separator.
    type: str
    default: ""
  labels:
    description:
      - Keys of the labels that become metric labels. A pod or an application without one gets the value V(Unknown).
      - V(namespace) falls back on its namespace.
    type: list
    elements: str
    default: []
  ledger:
    description: The ConfigMap that holds the counts. It has room for about 24,000 executors and applications together, and a warning comes at 80%.
    type: dict
    default: {}
    suboptions:
      namespace:
        description: Its namespace. Unset, it is the service account's, and outside a pod an error.
        type: str
      name:
        description: Its name.
        type: str
        default: spark-executor-metrics
  textfile:
    description: A file for node-exporter's textfile collector, replaced atomically. New content counts as a change.
    type: path
  pushgateway:
    description:
      - URL of a Pushgateway, with C(user:password@) for basic authentication. E(SSL_CERT_FILE) names a private authority.
      - Every run replaces the group whose C(job) is O(pushgateway_job) and whose C(instance) is the ledger's namespace and name.
    type: str
  pushgateway_job:
    description: The C(job) label of what is pushed.
    type: str
    default: spark_executor_metrics
"""

EXAMPLES = r"""
- name: Count the executors of two namespaces by application type
  steadystate.k8s.spark_executor_metrics:
    namespaces: [etl, reports]
    labels: [app_type, namespace]
    ledger:
      namespace: default
    textfile: "{{ playbook_dir }}/spark.prom"
  register: spark

- name: Show the series
  ansible.builtin.debug:
    var: spark.samples
"""

RETURN = r"""
samples:
  description: The executors' series, as C(name), C(labels) and C(value), sorted. A counter that is still 0 is left out.
  returned: success
  type: list
  elements: dict
  sample: [{name: spark_executor_running_count, labels: {app_type: batch}, value: 4}]
application_samples:
  description: The applications' series in the same form, as they are published. It is empty without O(applications).
  returned: success
  type: list
  elements: dict
  sample: [{name: spark_application_success_count, labels: {app_type: batch}, value: 2}]
  version_added: 0.3.0
gaps:
  description: How often a watch has lost events since the counters started. Above 0, the counters are lower bounds.
  returned: success
  type: int
new_gaps:
  description: How many of RV(gaps) this run found.
  returned: success
  type: int
summary:
  description: Whether the ledger was created, updated or unchanged, as for M(steadystate.k8s.converge).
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

from ..module_utils._features.spark.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("spark_executor_metrics", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
