---
# A variable of the wrong type stops the role before main.yml. The outcome and the metrics must still say that it failed.
- name: Forget the plan of an earlier run of this play
  ansible.builtin.set_fact:
    __reconcile_plan: {}

- name: Report
  ansible.builtin.import_tasks: report.yml

- name: Show the table, unless the playbook has a play for that
  ansible.builtin.import_tasks: table.yml
  when: __reconcile_fleet is undefined
