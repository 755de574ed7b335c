---
- name: Check that the run has a cluster
  ansible.builtin.import_playbook: plays/no_cluster.yml
  vars:
    __reconcile_drift: false

# The next two plays are for a fleet (docs/fleets.md), and the last is for one cluster. Only one kind has hosts.
- name: Reconcile each cluster of reconcile_hosts
  hosts: "{{ '!all' if reconcile_hosts | default('localhost') == 'localhost' else reconcile_hosts }}"
  serial: "{{ reconcile_serial | default(0) }}"
  gather_facts: false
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
        __reconcile_drift: false

- name: Reconcile the cluster
  hosts: "{{ 'localhost' if reconcile_hosts | default('localhost') == 'localhost' else '!all' }}"
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __reconcile_one_cluster: true
  roles:
    - steadystate.k8s.reconcile
