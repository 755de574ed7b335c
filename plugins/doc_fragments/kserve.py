"""Documentation of the options that say where KServe's settings come from."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kserve_config:
    description:
      - The JSON that KServe keeps for this feature in its ConfigMap, as a mapping or as text.
      - Without it O(kserve_config_map) is read, and if there is no such ConfigMap, KServe's shipped values are used.
      - On a cluster that serves InferenceServices that gives a warning, and M(steadystate.k8s.pod_metrics) fails before it injects by them.
    type: raw
  kserve_config_map:
    description: Where KServe keeps its settings. Under Kubeflow the namespace is V(kubeflow).
    type: dict
    default: {}
    suboptions:
      namespace:
        description: The ConfigMap's namespace.
        type: str
        default: kserve
      name:
        description: The ConfigMap's name.
        type: str
        default: inferenceservice-config
"""
