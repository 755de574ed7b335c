---
otel_collector_namespaces: "{{ reconcile_namespaces | default([]) }}"
otel_collector_workloads: null
otel_collector_kserve_config: null
otel_collector_kserve_config_map: {}
otel_collector_prune: true
otel_collector_state: present
