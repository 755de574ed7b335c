---
argument_specs:
  main:
    short_description: Keep OpenTelemetry sidecar collectors for KServe models or any pod
    description: Runs M(steadystate.k8s.otel_collector), and leaves its result in C(otel_collector_result).
    options:
      otel_collector_namespaces:
        description: Where to discover InferenceServices. It follows C(reconcile_namespaces); empty means everywhere.
        type: list
        elements: str
        default: []
      otel_collector_workloads:
        description: The collectors to keep, in place of discovery. Null, the default, means discovery, also with the state C(absent).
        type: list
        elements: dict
      otel_collector_kserve_config:
        description: KServe's C(opentelemetryCollector) settings, in place of those in its ConfigMap.
        type: raw
      otel_collector_kserve_config_map:
        description: The C(namespace) and C(name) of KServe's ConfigMap, if not C(kserve/inferenceservice-config).
        type: dict
        default: {}
      otel_collector_prune:
        description: Whether to delete discovered collectors whose component no longer needs one.
        type: bool
        default: true
      otel_collector_state:
        description: Whether the collectors should exist.
        type: str
        choices: [present, absent]
        default: present
