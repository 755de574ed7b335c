---
# Takes the variables of reconcile, and drift_report_file. It writes nothing to the cluster.
- name: Check that the run has a cluster
  ansible.builtin.import_playbook: plays/no_cluster.yml
  vars:
    __reconcile_drift: true

# The next two plays are for a fleet (docs/fleets.md), and the last is for one cluster. Only one kind has hosts.
- name: Preview each cluster of reconcile_hosts
  hosts: "{{ '!all' if reconcile_hosts | default('localhost') == 'localhost' else reconcile_hosts }}"
  serial: "{{ reconcile_serial | default(0) }}"
  gather_facts: false
  check_mode: true
  diff: true
  vars: &on_the_controller
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Run on each cluster
      ansible.builtin.import_tasks: tasks/fleet_cluster.yml

- name: Sum up the clusters of reconcile_hosts
  hosts: "{{ '!all' if reconcile_hosts | default('localhost') == 'localhost' else reconcile_hosts }}"
  strategy: linear
  gather_facts: false
  vars: *on_the_controller
  tasks:
    - name: Sum up
      ansible.builtin.import_tasks: tasks/fleet_summary.yml
      vars:
        __reconcile_drift: true

- name: Report drift
  hosts: "{{ 'localhost' if reconcile_hosts | default('localhost') == 'localhost' else '!all' }}"
  connection: local
  gather_facts: false
  check_mode: true
  diff: true
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __reconcile_one_cluster: true
  tasks:
    - name: Preview a run, and report even if a controller fails
      block:
        - name: Preview a run
          ansible.builtin.import_role:
            name: steadystate.k8s.reconcile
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
