---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Inject KServe's metric settings into pods
    description: Runs M(steadystate.k8s.pod_metrics), and leaves its result in C(pod_metrics_result).
    options:
      pod_metrics_mode:
        description:
          - Who makes the edit.
        type: str
        choices:
          - policy
          - workloads
          - webhook
        default: policy
      pod_metrics_namespaces:
        description:
          - Where to inject. Empty means everywhere, which C(pod_metrics_mode=workloads) refuses.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      pod_metrics_label_selector:
        description:
          - As for C(kubectl -l), or a mapping of labels, or one with C(matchLabels) and C(matchExpressions).
          - With C(pod_metrics_mode=workloads) it is required, and selects workloads by their own labels. Otherwise it selects
            among the pods that have the label C(serving.kserve.io/inferenceservice).
        type: raw
        default: ""
      pod_metrics_state:
        description:
          - V(absent) removes what this C(pod_metrics_mode) made. In workloads it also restores the values that were overwritten.
        type: str
        choices:
          - present
          - absent
        default: present
      pod_metrics_scrape:
        description:
          - Also keep the object C(steadystate-pod-metrics), which has a VMAgent or a Prometheus scrape the model pods of
            C(pod_metrics_namespaces).
          - C(pod_metrics_state=absent) deletes it only if this option is given.
          - M(steadystate.k8s.pod_metrics) describes its keys.
        type: dict
      pod_metrics_probe_namespace:
        description:
          - Where the policy's dry-run pods are made. Unset, the first namespace that takes them is used.
        type: str
        default: ""
      pod_metrics_wait_timeout:
        description:
          - Seconds to wait for each change of the policy to take effect.
        type: float
        default: 30
      pod_metrics_webhook:
        description:
          - How the API server reaches the daemon, for C(pod_metrics_mode=webhook).
          - M(steadystate.k8s.pod_metrics) describes its keys.
        type: dict
        default: {}
      pod_metrics_kserve_config:
        description:
          - The JSON that KServe keeps for this feature in its ConfigMap, as a mapping or as text.
          - Without it C(pod_metrics_kserve_config_map) is read, and if there is no such ConfigMap, KServe's shipped values
            are used.
          - On a cluster that serves InferenceServices that gives a warning, and M(steadystate.k8s.pod_metrics) fails before
            it injects by them.
        type: raw
      pod_metrics_kserve_config_map:
        description:
          - Where KServe keeps its settings. Under Kubeflow the namespace is V(kubeflow).
          - M(steadystate.k8s.pod_metrics) describes its keys.
        type: dict
        default: {}
