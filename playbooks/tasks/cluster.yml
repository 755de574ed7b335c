---
# Ansible ends a play once every host of a `serial` batch has failed. So no host fails here, and the closing play fails it.
- name: Reconcile this cluster, and keep a failure for the closing play
  block:
    - name: Run the role
      ansible.builtin.import_role:
        name: steadystate.k8s.reconcile
        tasks_from: run
  rescue:
    - name: Keep the failure for the closing play
      ansible.builtin.set_fact:
        __reconcile_error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
        __reconcile_batch: "{{ ansible_play_batch }}"
