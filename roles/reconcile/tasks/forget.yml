---
# Registered variables outlive the role, and a task that this run does not reach would leave an earlier run's.
- name: Forget an earlier run of this play
  ansible.builtin.set_fact:
    __reconcile_plan: {}
    __reconcile_cluster: {}
    __reconcile_lease: {}
    __reconcile_namespaces: {}
