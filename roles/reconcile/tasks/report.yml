---
# The action plugin takes the other options from __reconcile_plan.
- name: Sum up the run
  steadystate.k8s.reconcile_report:
    started: "{{ __reconcile_plan.started | default(now().timestamp()) }}"
    metrics_textfile: "{{ reconcile_metrics_textfile or omit }}"
    publish: "{{ not __reconcile_fleet | default(false) }}"
  environment: "{{ __reconcile_plan.variables | default({}) }}"
  register: __reconcile_report

- name: Keep the outcome for later tasks
  ansible.builtin.set_fact:
    reconcile_result: "{{ __reconcile_report.run }}"
    __reconcile_batch: "{{ ansible_play_batch }}"
