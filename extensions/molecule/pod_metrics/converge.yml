---
- name: Reconcile
  ansible.builtin.import_playbook: steadystate.k8s.reconcile
  vars:
    reconcile_namespaces: [serving]
    pod_metrics_enabled: true
    pod_metrics_kserve_config: {enableMetricAggregation: "false", enablePrometheusScraping: "false"}
