---
- name: Reconcile
  ansible.builtin.import_playbook: steadystate.k8s.reconcile
  vars:
    reconcile_namespaces: [serving]
    pod_metrics_enabled: true
