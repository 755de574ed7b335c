---
# A lease that cannot be released expires by itself, and the report is still due.
- name: Release the lease
  steadystate.k8s.lease:
    namespace: "{{ __reconcile_plan.lease.namespace }}"
    name: "{{ __reconcile_plan.lease.name }}"
    holder: "{{ __reconcile_plan.lease.holder }}"
    state: absent
  register: __reconcile_release
  changed_when: false
  diff: false
  ignore_errors: true
  when: __reconcile_lease.acquired | default(false)

- name: Sum up the run
  steadystate.k8s.reconcile_report:
    controllers: "{{ __reconcile_plan.controllers | default([]) }}"
    started: "{{ __reconcile_plan.started | default(now().timestamp()) }}"
    server_version: "{{ __reconcile_cluster.server_version | default('') }}"
    standby_for: "{{ '' if __reconcile_lease.acquired | default(true) else __reconcile_lease.holder }}"
    metrics_textfile: "{{ reconcile_metrics_textfile or omit }}"
  register: __reconcile_report

- name: Keep the outcome for later tasks
  ansible.builtin.set_fact:
    reconcile_result: "{{ __reconcile_report.run }}"

- name: Publish the outcome to the calling job
  ansible.builtin.set_stats:
    data:
      reconcile: "{{ reconcile_result }}"
    aggregate: false

- name: Show the outcome
  ansible.builtin.debug:
    msg: "{{ __reconcile_report.table }}"
