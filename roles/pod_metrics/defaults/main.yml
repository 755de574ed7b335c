---
# Written by `make generate`. Edit the module or the registry, not this file.
pod_metrics_mode: policy
pod_metrics_namespaces: "{{ reconcile_namespaces | default([]) }}"
pod_metrics_label_selector: ""
pod_metrics_state: present
pod_metrics_scrape: null
pod_metrics_probe_namespace: ""
pod_metrics_wait_timeout: 30
pod_metrics_webhook: {}
pod_metrics_kserve_config: null
pod_metrics_kserve_config_map: {}
