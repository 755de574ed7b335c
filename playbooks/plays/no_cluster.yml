---
# Ansible lets a play without hosts succeed. So when the pattern and --limit leave no cluster, another host stands in to report it.
# While `hosts` is evaluated, ansible_play_hosts_all is the inventory within the limit, without the implicit localhost.
- name: Find out why the run has no cluster
  hosts: >-
    {% if ansible_limit is undefined %}{{ '!all' if __reconcile_clusters else 'localhost' }}
    {%- elif __reconcile_clusters | intersect(ansible_play_hosts_all) %}!all
    {%- elif groups.all or '@' in ansible_limit or query('ansible.builtin.inventory_hostnames', ansible_limit) %}localhost:all
    {%- else %}{{ undef('--limit leaves no host, because the inventory is empty. Name the inventory with -i.') }}
    {%- endif %}
  strategy: linear
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __reconcile_clusters: "{{ query('ansible.builtin.inventory_hostnames', reconcile_hosts | default('localhost')) }}"
  tasks:
    - name: Check reconcile_hosts and the limit  # noqa: run-once[task]
      steadystate.k8s.reconcile_plan:
      run_once: true
