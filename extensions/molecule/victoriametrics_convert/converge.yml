---
- name: Reconcile
  ansible.builtin.import_playbook: steadystate.k8s.reconcile
  vars:
    reconcile_namespaces: [storefront]
