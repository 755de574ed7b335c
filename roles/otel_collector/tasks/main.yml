---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Keep OpenTelemetry sidecar collectors for KServe models or any pod
  steadystate.k8s.otel_collector:
    workloads: "{{ omit if otel_collector_workloads is none else otel_collector_workloads }}"
    image: "{{ otel_collector_image or omit }}"
    namespaces: "{{ otel_collector_namespaces }}"
    prune: "{{ otel_collector_prune }}"
    state: "{{ otel_collector_state }}"
    kserve_config: "{{ omit if otel_collector_kserve_config is none else otel_collector_kserve_config }}"
    kserve_config_map: "{{ otel_collector_kserve_config_map }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: otel_collector_result
