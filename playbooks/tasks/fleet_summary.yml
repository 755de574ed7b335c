---
# If a task with run_once fails, Ansible fails every host, which is right for a report that cannot be written.
- name: Sum up the clusters  # noqa: run-once[task]
  steadystate.k8s.fleet_report:
    hosts: "{{ ansible_play_hosts_all }}"
    drift: "{{ __reconcile_drift }}"
    dest: "{{ __reconcile_drift and drift_report_file | default('drift-report.md') or omit }}"
  run_once: true
  register: __reconcile_fleet_report

- name: Show the outcome  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __reconcile_fleet_report.table }}"
  run_once: true

- name: Fail for each cluster that needs attention
  ansible.builtin.fail:
    msg: "{{ __reconcile_fleet_report.failures[inventory_hostname] }}"
  when: inventory_hostname in __reconcile_fleet_report.failures
