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
    publish: "{{ __reconcile_fleet is undefined }}"
  environment: "{{ __reconcile_plan.variables | default({}) }}"
  register: __reconcile_report

- name: Keep the outcome for later tasks
  ansible.builtin.set_fact:
    reconcile_result: "{{ __reconcile_report.run }}"

# A task with a `when` would be shown as skipped in every good run, and one in `rescue` is not shown at all.
- name: Show the outcome, and fail if a controller failed
  when: __reconcile_fleet is undefined  # a fleet has one summary, after its last cluster
  block:
    - name: Show the outcome
      ansible.builtin.debug:
        msg: "{{ __reconcile_report.table }}"
      failed_when: __reconcile_report.failures | length > 0
  rescue:
    - name: Fail for the controllers that failed
      ansible.builtin.fail:
        msg: "{{ __reconcile_report.failures | join('\n') }}"
