---
- name: Show the table first
  ansible.builtin.import_tasks: table.yml

- name: Fail for what has failed
  ansible.builtin.fail:
    msg: "{{ (__reconcile_report.failures | default([]) + [__reconcile_error | default('')]) | select | join('\n') }}"
