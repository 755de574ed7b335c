---
argument_specs:
  main:
    short_description: Inject KServe's metric settings into pods
    description: Runs M(steadystate.k8s.pod_metrics), and leaves its result in C(pod_metrics_result).
    options:
      pod_metrics_mode:
        description: Whether the API server injects new pods, or workloads are patched, or the daemon is called.
        type: str
        choices: [policy, workloads, webhook]
        default: policy
      pod_metrics_namespaces:
        description: Where to inject. It follows C(reconcile_namespaces); empty means everywhere.
        type: list
        elements: str
        default: []
      pod_metrics_label_selector:
        description: Which pods, or which workloads, to inject. The mode C(workloads) needs it, and namespaces too.
        type: raw
        default: ""
      pod_metrics_kserve_config:
        description: KServe's C(metricsAggregator) settings, in place of those in its ConfigMap.
        type: raw
      pod_metrics_kserve_config_map:
        description: The C(namespace) and C(name) of KServe's ConfigMap, if not C(kserve/inferenceservice-config).
        type: dict
        default: {}
      pod_metrics_probe_namespace:
        description: Where the policy's dry-run pods are made. Empty means the first namespace that takes them.
        type: str
        default: ""
      pod_metrics_wait_timeout:
        description: Seconds to wait for each change of the policy to take effect.
        type: float
        default: 30
      pod_metrics_webhook:
        description: The module's option C(webhook), for the mode of that name.
        type: dict
        default: {}
      pod_metrics_state:
        description: Whether pods should be injected.
        type: str
        choices: [present, absent]
        default: present
