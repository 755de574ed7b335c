---
- name: Start afresh
  ansible.builtin.import_tasks: forget.yml

- name: Reconcile, and report whatever happens
  block:
    - name: Choose the controllers
      steadystate.k8s.reconcile_plan:
        switches:
          converge: "{{ converge_enabled }}"
          otel_collector: "{{ otel_collector_enabled }}"
          pod_metrics: "{{ pod_metrics_enabled }}"
          victoriametrics_convert: "{{ victoriametrics_convert_enabled }}"
          spark_executor_metrics: "{{ spark_executor_metrics_enabled }}"
          vmoperator_cleanup: "{{ vmoperator_cleanup_enabled }}"
        disabled_controllers: "{{ reconcile_disabled_controllers }}"
        namespaces: "{{ reconcile_namespaces }}"
        qps: "{{ omit if reconcile_qps is none else reconcile_qps }}"
        burst: "{{ omit if reconcile_burst is none else reconcile_burst }}"
        leader_election: "{{ reconcile_leader_election }}"
        lease_namespace: "{{ reconcile_lease_namespace }}"
        lease_duration: "{{ reconcile_lease_duration }}"
        metrics_textfile: "{{ reconcile_metrics_textfile or omit }}"
      register: __reconcile_plan

    - name: Run the controllers
      environment: "{{ __reconcile_plan.variables }}"
      ansible.builtin.import_tasks: run.yml
  always:
    - name: Report
      environment: "{{ __reconcile_plan.variables | default({}) }}"
      ansible.builtin.import_tasks: report.yml

- name: Fail if a controller failed
  ansible.builtin.fail:
    msg: "{{ __reconcile_report.failures | join('\n') }}"
  when: __reconcile_report.failures | length > 0
