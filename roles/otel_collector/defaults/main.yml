---
# Written by `make generate`. Edit the module or the registry, not this file.
otel_collector_workloads: null
otel_collector_image: ""
otel_collector_namespaces: "{{ reconcile_namespaces | default([]) }}"
otel_collector_prune: true
otel_collector_state: present
otel_collector_kserve_config: null
otel_collector_kserve_config_map: {}
