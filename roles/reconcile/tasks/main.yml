---
- name: Run the controller otel_collector
  ansible.builtin.include_role:
    name: steadystate.k8s.otel_collector
  vars:
    __reconcile_missing_crds: skip
