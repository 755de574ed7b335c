---
# The only way from a Reconciler to a role variable. The CRD fills in every default, and refuses any other field.
- name: Reconcile one namespace
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    reconciler: "{{ _steadystate_k8s_reconciler_spec }}"
    reconciler_is_deleted: false
    reconciler_state: "{{ 'absent' if reconciler_is_deleted else 'present' }}"

    reconcile_namespaces: ["{{ ansible_operator_meta.namespace }}"]

    otel_collector_enabled: "{{ reconciler_is_deleted or reconciler.otelCollector.enabled }}"
    otel_collector_state: "{{ reconciler_state }}"
    otel_collector_prune: "{{ reconciler.otelCollector.prune }}"

    victoriametrics_convert_enabled: "{{ reconciler_is_deleted or reconciler.victoriametricsConvert.enabled }}"
    victoriametrics_convert_state: "{{ reconciler_state }}"
    victoriametrics_convert_kinds: "{{ [] if reconciler_is_deleted else reconciler.victoriametricsConvert.kinds }}"
    victoriametrics_convert_prune: "{{ reconciler.victoriametricsConvert.prune }}"
    victoriametrics_convert_drop_label_prefixes: "{{ reconciler.victoriametricsConvert.dropLabelPrefixes }}"
    victoriametrics_convert_drop_annotation_prefixes: "{{ reconciler.victoriametricsConvert.dropAnnotationPrefixes }}"
    victoriametrics_convert_argocd_ignore: "{{ reconciler.victoriametricsConvert.argocdIgnore }}"

    vmoperator_cleanup_enabled: "{{ not reconciler_is_deleted and reconciler.vmoperatorCleanup.enabled }}"
  environment:
    STEADYSTATE_OPERATOR_RESOURCE: Reconciler.steadystate.k8s/{{ ansible_operator_meta.namespace }}/{{ ansible_operator_meta.name }}
  tasks:
    # Not among the play's variables, because on ansible-core 2.18 a template cannot give the role's default, null.
    - name: Replace the settings of KServe's ConfigMap
      ansible.builtin.set_fact:
        # A wrong setting must not hold up the finalizer.
        otel_collector_kserve_config: "{{ {} if reconciler_is_deleted else reconciler.otelCollector.kserveConfig }}"
      when: reconciler_is_deleted or reconciler.otelCollector.kserveConfig is defined

    - name: Reconcile, and report even if a controller fails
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
          changed_when: false
          when: reconcile_result is defined and not reconciler_is_deleted
