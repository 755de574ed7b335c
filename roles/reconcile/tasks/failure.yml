---
# Not an import of table.yml, which ansible-core 2.18 cannot find when a playbook includes this file.
- name: Show the outcome
  ansible.builtin.debug:
    msg: "{{ __reconcile_report.table | default([]) }}"

- name: Fail for what has failed
  ansible.builtin.fail:
    msg: "{{ (__reconcile_report.failures | default([]) + [__reconcile_error | default('')]) | select | join('\n') }}"
