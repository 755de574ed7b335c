"""KServe's rule for pod metrics, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: inject_pod_metrics
short_description: Add the metric settings that KServe's webhook would
version_added: 0.1.0
description:
  - Returns the object with its pod edited exactly as KServe's webhook edits one. It needs no cluster, and applying it
    twice equals applying it once.
  - Like KServe, it writes the two defaults into the annotations, where they win from then on. So apply it to your
    source manifests each time, not to its own stored output.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
positional: kserve_config
options:
  _input:
    description: A pod, a pod template, or any object with one at C(spec.template) or C(spec.jobTemplate.spec.template).
    type: dict
    required: true
  kserve_config:
    description:
      - The JSON under C(metricsAggregator) in KServe's ConfigMap, as a mapping or as text.
      - As in KServe, an absent field is empty, which is off.
    type: raw
"""

EXAMPLES = r"""
- name: Show an injected pod
  ansible.builtin.debug:
    msg: "{{ pod | steadystate.k8s.inject_pod_metrics(kserve_config=config) }}"
  vars:
    config: {enableMetricAggregation: "true", enablePrometheusScraping: "true"}
    pod:
      metadata: {name: iris}
      spec:
        containers:
          - {name: kserve-container, image: "example/model:1"}
          - {name: queue-proxy, image: "example/qpext:1"}
"""

RETURN = r"""
_value:
  description: The same kind of object, injected.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._base.data import Manifest, describe, dig
from ..module_utils._base.errors import InputError
from ..module_utils._features.kserve.config import Section
from ..module_utils._features.pod_metrics.pitfalls import config_pitfalls, pod_pitfalls
from ..module_utils._features.pod_metrics.rules import MetricsConfig, injected
from ..module_utils._features.pod_metrics.templates import template_path, with_template
from ..plugin_utils.filters import as_filter


def inject_pod_metrics(manifest: Manifest, kserve_config: Any = None, *, warn: Callable[[str], None]) -> Manifest:
    config = MetricsConfig.parse(Section.parse(kserve_config))
    try:
        path = template_path(manifest)
        template = dig(manifest, *path)
        result = with_template(manifest, path, injected(template, config))
    except InputError as error:
        raise InputError(f"{describe(manifest)}: {error}") from None
    for warning in [
        *config_pitfalls(config),
        *(f"{describe(manifest)}: {text}" for text in pod_pitfalls(template, config)),
    ]:
        warn(warning)
    return result


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"inject_pod_metrics": as_filter(inject_pod_metrics)}
