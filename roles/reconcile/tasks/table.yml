---
- name: Show the outcome
  ansible.builtin.debug:
    msg: "{{ __reconcile_report.table | default([]) }}"
