---
- name: Reconcile
  ansible.builtin.import_playbook: steadystate.k8s.reconcile
  vars:
    reconcile_namespaces: [monitoring]
    victoriametrics_stack_enabled: true
