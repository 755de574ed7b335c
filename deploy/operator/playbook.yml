---
# The only way from a Reconciler to a role variable. The CRD fills in every default, and refuses any other field.
- name: Reconcile one namespace
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files:
    - "{{ lookup('ansible.builtin.env', 'STEADYSTATE_OPERATOR_SETTINGS') or 'settings.yml' }}"
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    reconciler: "{{ _steadystate_k8s_reconciler_spec }}"
    reconciler_is_deleted: false
    reconciler_state: "{{ 'absent' if reconciler_is_deleted else 'present' }}"
    reconciler_switches:
      otel_collector: "{{ reconciler.otelCollector.enabled }}"
      pod_metrics: "{{ reconciler.podMetrics.enabled }}"
      victoriametrics_convert: "{{ reconciler.victoriametricsConvert.enabled }}"
      victoriametrics_stack: "{{ reconciler.victoriametricsStack.enabled }}"
      spark_executor_metrics: "{{ reconciler.sparkExecutorMetrics.enabled }}"
      vmoperator_cleanup: "{{ reconciler.vmoperatorCleanup.enabled }}"
      vmoperator_runner: "{{ reconciler.vmoperatorRunner.enabled }}"
    reconciler_wants: "{{ reconciler_switches | dict2items | selectattr('value') | map(attribute='key') | list }}"
    reconciler_resource: Reconciler.steadystate.k8s/{{ ansible_operator_meta.namespace }}/{{ ansible_operator_meta.name }}
    # What these make belongs to a parent or a VM, holds data, and outlives the Reconciler.
    reconciler_does_not_own: [victoriametrics_stack, vmoperator_runner]
  environment:
    STEADYSTATE_OPERATOR_RESOURCE: "{{ '' if __reconcile_controller | default('') in reconciler_does_not_own else reconciler_resource }}"
  tasks:
    # Not among the variables below, because on ansible-core 2.18 a template cannot give the role's default, null.
    - name: Replace the settings of KServe's ConfigMap
      ansible.builtin.set_fact:
        # A wrong setting must not hold up the finalizer.
        otel_collector_kserve_config: "{{ {} if reconciler_is_deleted else reconciler.otelCollector.kserveConfig }}"
      when: reconciler_is_deleted or reconciler.otelCollector.kserveConfig is defined

    - name: Reconcile, and report even if a controller fails
      # These win over the installer's settings, so that a file that was written for the daemon widens no Reconciler.
      vars:
        reconcile_namespaces: ["{{ ansible_operator_meta.namespace }}"]
        converge_enabled: false

        otel_collector_enabled: "{{ reconciler_is_deleted or reconciler_switches.otel_collector }}"
        otel_collector_namespaces: "{{ reconcile_namespaces }}"
        otel_collector_state: "{{ reconciler_state }}"
        otel_collector_prune: "{{ reconciler.otelCollector.prune }}"

        pod_metrics_enabled: "{{ 'matchLabels' in reconciler.podMetrics if reconciler_is_deleted else reconciler_switches.pod_metrics }}"
        pod_metrics_namespaces: "{{ reconcile_namespaces }}"
        pod_metrics_state: "{{ reconciler_state }}"
        pod_metrics_mode: workloads  # The other two make an object for the whole cluster.
        pod_metrics_label_selector:
          matchLabels: "{{ reconciler.podMetrics.matchLabels | default({}) }}"

        victoriametrics_convert_enabled: "{{ reconciler_is_deleted or reconciler_switches.victoriametrics_convert }}"
        victoriametrics_convert_namespaces: "{{ reconcile_namespaces }}"
        victoriametrics_convert_state: "{{ reconciler_state }}"
        victoriametrics_convert_kinds: "{{ [] if reconciler_is_deleted else reconciler.victoriametricsConvert.kinds }}"
        victoriametrics_convert_prune: "{{ reconciler.victoriametricsConvert.prune }}"
        victoriametrics_convert_drop_label_prefixes: "{{ reconciler.victoriametricsConvert.dropLabelPrefixes }}"
        victoriametrics_convert_drop_annotation_prefixes: "{{ reconciler.victoriametricsConvert.dropAnnotationPrefixes }}"
        victoriametrics_convert_argocd_ignore: "{{ reconciler.victoriametricsConvert.argocdIgnore }}"

        victoriametrics_stack_enabled: "{{ not reconciler_is_deleted and reconciler_switches.victoriametrics_stack }}"
        victoriametrics_stack_namespaces: "{{ reconcile_namespaces }}"
        victoriametrics_stack_kinds: "{{ reconciler.victoriametricsStack.kinds }}"
        victoriametrics_stack_wait_timeout: 0  # The next run goes on with a rollout, and no other Reconciler waits.

        spark_executor_metrics_enabled: "{{ not reconciler_is_deleted and reconciler_switches.spark_executor_metrics }}"
        spark_executor_metrics_namespaces: "{{ reconcile_namespaces }}"
        spark_executor_metrics_ledger: {namespace: "{{ ansible_operator_meta.namespace }}"}
        spark_executor_metrics_textfile: ""  # Every namespace would write the same file.
        spark_executor_metrics_applications: "{{ reconciler.sparkExecutorMetrics.applications }}"
        spark_executor_metrics_prefix: "{{ reconciler.sparkExecutorMetrics.prefix }}"
        spark_executor_metrics_labels: "{{ reconciler.sparkExecutorMetrics.labels }}"
        spark_executor_metrics_selector: "{{ reconciler.sparkExecutorMetrics.selector }}"

        vmoperator_cleanup_enabled: "{{ not reconciler_is_deleted and reconciler_switches.vmoperator_cleanup }}"
        vmoperator_cleanup_namespace: "{{ ansible_operator_meta.namespace }}"

        vmoperator_runner_enabled: "{{ not reconciler_is_deleted and reconciler_switches.vmoperator_runner }}"
        vmoperator_runner_namespace: "{{ ansible_operator_meta.namespace }}"
      block:
        - name: Reconcile
          ansible.builtin.import_role:
            name: steadystate.k8s.reconcile
      always:
        - name: Put the summary in the status
          steadystate.k8s.operator_status:
            api_version: steadystate.k8s/v1alpha1
            kind: Reconciler
            namespace: "{{ ansible_operator_meta.namespace }}"
            name: "{{ ansible_operator_meta.name }}"
            status:
              success: "{{ reconcile_result.success }}"
              summary: "{{ reconcile_result.totals }}"
              controllers: "{{ dict(reconcile_result.controllers | zip(reconcile_result.controllers.values() | map(attribute='status'))) }}"
              withheld: "{{ reconciler_wants | select('in', reconcile_disabled_controllers) | list }}"
          changed_when: false
          when: reconcile_result is defined and not reconciler_is_deleted
