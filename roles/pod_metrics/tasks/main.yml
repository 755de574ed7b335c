---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Inject KServe's metric settings into pods
  steadystate.k8s.pod_metrics:
    mode: "{{ pod_metrics_mode }}"
    namespaces: "{{ pod_metrics_namespaces }}"
    label_selector: "{{ pod_metrics_label_selector }}"
    state: "{{ pod_metrics_state }}"
    scrape: "{{ omit if pod_metrics_scrape is none else pod_metrics_scrape }}"
    probe_namespace: "{{ pod_metrics_probe_namespace or omit }}"
    wait_timeout: "{{ pod_metrics_wait_timeout }}"
    webhook: "{{ pod_metrics_webhook }}"
    kserve_config: "{{ omit if pod_metrics_kserve_config is none else pod_metrics_kserve_config }}"
    kserve_config_map: "{{ pod_metrics_kserve_config_map }}"
  register: pod_metrics_result
