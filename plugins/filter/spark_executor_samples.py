"""The Spark executor rule, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: spark_executor_samples
short_description: Turn pod events into the Spark operator's executor metrics
version_added: 0.1.0
description:
  - Feeds watch events to an empty state, by the rule of M(steadystate.k8s.spark_executor_metrics). It needs no cluster.
  - A pod that is first seen already finished is not counted.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
positional: prefix, labels
options:
  _input:
    description: Events in order, each a C(type) (V(ADDED), V(MODIFIED), V(DELETED) or V(BOOKMARK)) and a pod as C(object).
    type: list
    elements: dict
    required: true
  prefix:
    description: Put before each metric's name, with no separator.
    type: str
    default: ""
  labels:
    description: Keys of the pod labels that become metric labels.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Count an executor that ran and succeeded
  ansible.builtin.debug:
    msg: "{{ events | steadystate.k8s.spark_executor_samples(labels=['namespace']) }}"
  vars:
    executor:
      uid: executor-1
      namespace: etl
      labels: {spark-role: executor, sparkoperator.k8s.io/launched-by-spark-operator: "true"}
    events:
      - {type: ADDED, object: {metadata: "{{ executor }}", status: {phase: Running}}}
      - {type: MODIFIED, object: {metadata: "{{ executor }}", status: {phase: Succeeded}}}
"""

RETURN = r"""
_value:
  description: Every series, as C(name), C(labels) and C(value), sorted by name and labels.
  type: list
  elements: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._features.spark.rules import Naming, samples_of
from ..plugin_utils.filters import as_filter


def spark_executor_samples(
    events: list[Any], prefix: Any = None, labels: Any = None, *, warn: Callable[[str], None]
) -> list[dict[str, Any]]:
    naming = Naming.parse("" if prefix is None else prefix, [] if labels is None else labels, warn)
    return samples_of(events, naming)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"spark_executor_samples": as_filter(spark_executor_samples, takes=list)}
