---
# Ansible ends a play once every host of a `serial` batch has failed. So no host fails here, and fleet_summary.yml fails it.
- name: Reconcile this cluster, and keep a failure for the summary
  vars:
    __reconcile_fleet: true
  block:
    - name: Run the role
      ansible.builtin.include_role:
        name: steadystate.k8s.reconcile
  rescue:
    - name: Keep the failure for the summary
      ansible.builtin.set_fact:
        __reconcile_error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
