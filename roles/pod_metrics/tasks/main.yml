---
- name: Converge the injection of pod metrics
  steadystate.k8s.pod_metrics:
    mode: "{{ pod_metrics_mode }}"
    namespaces: "{{ pod_metrics_namespaces }}"
    label_selector: "{{ pod_metrics_label_selector }}"
    kserve_config: "{{ omit if pod_metrics_kserve_config is none else pod_metrics_kserve_config }}"
    kserve_config_map: "{{ pod_metrics_kserve_config_map }}"
    probe_namespace: "{{ pod_metrics_probe_namespace }}"
    wait_timeout: "{{ pod_metrics_wait_timeout }}"
    webhook: "{{ pod_metrics_webhook }}"
    state: "{{ pod_metrics_state }}"
  register: pod_metrics_result
