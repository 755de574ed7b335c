---
- name: Reconcile, and report whatever happens
  vars:
    __reconcile_task: true  # the action plugins then follow reconcile_kubeconfig and reconcile_context
  block:
    - name: Check every setting, and start the run
      steadystate.k8s.reconcile_plan:
        start: true
        disabled_controllers: "{{ reconcile_disabled_controllers }}"
        namespaces: "{{ reconcile_namespaces }}"
        qps: "{{ omit if reconcile_qps is none else reconcile_qps }}"
        burst: "{{ omit if reconcile_burst is none else reconcile_burst }}"
        leader_election: "{{ reconcile_leader_election }}"
        lease_namespace: "{{ reconcile_lease_namespace }}"
        lease_duration: "{{ reconcile_lease_duration }}"
        metrics_textfile: "{{ reconcile_metrics_textfile or omit }}"
      register: __reconcile_plan

    # Only the role's task is included: the plan has checked its variables, and this role has its defaults.
    # A failure is in the task's registered result, and fails the run once the others have had their turn.
    - name: Run each controller
      ansible.builtin.include_tasks:
        file: "{{ 'under_lease.yml' if __reconcile_plan.lease else __reconcile_controller_tasks }}"
        apply:
          ignore_errors: true
          environment: "{{ __reconcile_plan.variables }}"
      loop: "{{ [] if __reconcile_plan.standby_for else __reconcile_plan.controllers }}"
      loop_control:
        loop_var: __reconcile_controller
        # Ansible merges equal includes of several hosts, in the order in which it first sees them. With the whole
        # list in each item, hosts with different controllers are not merged, and each keeps its order.
        extended: true
      vars:
        __reconcile_controller_tasks: "{{ role_path | dirname }}/{{ __reconcile_controller }}/tasks/main.yml"
        __reconcile_missing_crds: skip
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml
      when: __reconcile_plan.why_stopped is undefined
