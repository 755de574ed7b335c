---
- name: Run, and show the outcome whatever happens
  block:
    - name: Run
      ansible.builtin.import_tasks: run.yml
  always:
    # A task with a `when` would be shown as skipped in every good run.
    - name: End with the outcome
      ansible.builtin.include_tasks: "{{ 'failure.yml' if __reconcile_report.failures | default([]) else 'table.yml' }}"
