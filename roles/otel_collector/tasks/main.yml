---
- name: Converge the sidecar collectors
  steadystate.k8s.otel_collector:
    namespaces: "{{ otel_collector_namespaces }}"
    workloads: "{{ omit if otel_collector_workloads is none else otel_collector_workloads }}"
    kserve_config: "{{ omit if otel_collector_kserve_config is none else otel_collector_kserve_config }}"
    kserve_config_map: "{{ otel_collector_kserve_config_map }}"
    prune: "{{ otel_collector_prune }}"
    state: "{{ otel_collector_state }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: otel_collector_result
