---
- name: Run steadystate.k8s.reconcile
  ansible.builtin.import_playbook: steadystate.k8s.reconcile
