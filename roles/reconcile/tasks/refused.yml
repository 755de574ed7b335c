---
# A variable of the wrong type stops the role before main.yml. The outcome and the metrics must still say that it failed.
- name: Start afresh
  ansible.builtin.import_tasks: forget.yml

- name: Report
  ansible.builtin.import_tasks: report.yml
