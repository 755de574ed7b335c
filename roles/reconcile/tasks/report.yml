---
- name: Sum up the run
  steadystate.k8s.reconcile_report:
    run: "{{ __reconcile_plan.run | default(omit) }}"
    controllers: "{{ __reconcile_plan.controllers | default([]) }}"
    started: "{{ __reconcile_plan.started | default(now().timestamp()) }}"
    server_version: "{{ __reconcile_plan.server_version | default('') }}"
    standby_for: "{{ __reconcile_plan.standby_for | default('') }}"
    lease: "{{ __reconcile_plan.lease | default({}) }}"
    namespaces: "{{ __reconcile_plan.namespaces | default([]) }}"
    metrics_textfile: "{{ reconcile_metrics_textfile or omit }}"
    publish: "{{ not __reconcile_fleet | default(false) }}"
  environment: "{{ __reconcile_plan.variables | default({}) }}"
  register: __reconcile_report

- name: Keep the outcome for later tasks
  ansible.builtin.set_fact:
    reconcile_result: "{{ __reconcile_report.run }}"
    __reconcile_batch: "{{ ansible_play_batch }}"
