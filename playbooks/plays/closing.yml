---
# Ansible lets a play without hosts succeed. So when the pattern and --limit leave no cluster, another host stands in to report it.
# While `hosts` is evaluated, ansible_play_hosts_all is the inventory within the limit, without the implicit localhost.
- name: Sum up
  hosts: >-
    {% if ansible_limit is undefined %}{{ __reconcile_pattern if __reconcile_clusters else 'localhost' }}
    {%- elif __reconcile_clusters | intersect(ansible_play_hosts_all) %}{{ __reconcile_pattern }}
    {%- elif groups.all or '@' in ansible_limit or query('ansible.builtin.inventory_hostnames', ansible_limit) %}localhost:all
    {%- else %}{{ undef('--limit leaves no host, because the inventory is empty. Name the inventory with -i.') }}
    {%- endif %}
  strategy: linear
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __reconcile_pattern: "{{ reconcile_hosts | default('localhost') }}"
    __reconcile_clusters: "{{ query('ansible.builtin.inventory_hostnames', __reconcile_pattern) }}"
    __reconcile_outcome: >-
      ../../roles/reconcile/tasks/{{ 'failure' if __reconcile_error is defined or __reconcile_report.failures else 'table' }}.yml
  tasks:
    # One task that chooses a file, since tasks with a `when` would be shown as skipped in every run.
    - name: End with the outcome  # noqa: jinja[spacing]
      ansible.builtin.include_tasks:
        file: >-
          {% if __reconcile_plan is undefined and __reconcile_error is undefined %}../tasks/no_cluster.yml
          {%- elif __reconcile_pattern != 'localhost' %}../tasks/fleet_summary.yml
          {%- elif __reconcile_drift %}../tasks/drift_summary.yml
          {%- else %}{{ __reconcile_outcome }}
          {%- endif %}
