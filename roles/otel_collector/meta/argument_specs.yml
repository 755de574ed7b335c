---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Keep OpenTelemetry sidecar collectors for KServe models or any pod
    description: Runs M(steadystate.k8s.otel_collector), and leaves its result in C(otel_collector_result).
    options:
      otel_collector_workloads:
        description:
          - The collectors to keep, in place of discovery. No other name is touched, and nothing is pruned.
          - A bad entry fails, and the others go on.
          - With C(otel_collector_state=absent) a null is an error, since it is more often an unset variable than a wish to
            delete every discovered collector.
          - M(steadystate.k8s.otel_collector) describes its keys.
        type: list
        elements: dict
      otel_collector_image:
        description:
          - The collectors' image. It needs the processors C(resourcedetection) and C(transform).
          - Without it, an image that someone else set stays. Where the operator would inject the core distribution, which
            lacks those processors, a collector gets the distribution C(-k8s) of the same version.
        type: str
        default: ""
      otel_collector_namespaces:
        description:
          - Where to discover InferenceServices. Empty means everywhere.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      otel_collector_prune:
        description:
          - Whether to delete discovered collectors, in C(otel_collector_namespaces), whose component no longer needs one.
        type: bool
        default: true
      otel_collector_state:
        description:
          - V(absent) takes back all that C(otel_collector_workloads) made, or else deletes all discovered collectors in C(otel_collector_namespaces).
        type: str
        choices:
          - present
          - absent
        default: present
      otel_collector_kserve_config:
        description:
          - The JSON that KServe keeps for this feature in its ConfigMap, as a mapping or as text.
          - Without it C(otel_collector_kserve_config_map) is read, and if there is no such ConfigMap, KServe's shipped values
            are used.
          - On a cluster that serves InferenceServices that gives a warning, and M(steadystate.k8s.pod_metrics) fails before
            it injects by them.
        type: raw
      otel_collector_kserve_config_map:
        description:
          - Where KServe keeps its settings. Under Kubeflow the namespace is V(kubeflow).
          - M(steadystate.k8s.otel_collector) describes its keys.
        type: dict
        default: {}
