---
- name: Show the outcome, and report even if a controller has failed
  block:
    - name: End with the outcome
      ansible.builtin.include_tasks: "{{ __reconcile_outcome }}"
  always:
    - name: Write the report
      steadystate.k8s.drift_report:
        controllers: "{{ reconcile_result.controllers | list }}"
        run: "{{ __reconcile_plan.run | default(omit) }}"
        namespaces: "{{ [] if __reconcile_plan.everywhere | default(true) else __reconcile_plan.namespaces }}"
        missing_namespaces: "{{ __reconcile_report.missing_namespaces | default([]) }}"
        notes: "{{ __reconcile_plan.notes | default([]) }}"
        dest: "{{ drift_report_file | default('drift-report.md') or omit }}"
      register: drift
      when: reconcile_result is defined

    - name: Publish the report to the calling job
      ansible.builtin.set_stats:
        data:
          drift_report: "{{ drift.markdown }}"
        aggregate: false
      when: drift.markdown is defined

- name: Fail if nothing was checked
  ansible.builtin.fail:
    msg: "Nothing was checked. {{ drift.why_nothing_was_checked }}"
  when: drift.why_nothing_was_checked | length > 0

- name: Fail if something has drifted
  ansible.builtin.fail:
    msg: "Drift in: {{ drift.drifted | join(', ') }}. The report has the objects and their diffs."
  when: drift.drifted | length > 0
