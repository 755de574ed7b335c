---
# Every run has both plays, since Ansible prints "no hosts matched" for a play that has none.
- name: Reconcile {{ 'the cluster' if reconcile_hosts | default('localhost') == 'localhost' else 'each cluster of reconcile_hosts' }}
  hosts: "{{ reconcile_hosts | default('localhost') }}"
  serial: "{{ reconcile_serial | default(0) }}"
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    # The name, like `hosts`, cannot see a reconcile_hosts that the inventory sets. A task can.
    __reconcile_fleet: "{{ 'each cluster' in ansible_play_name }}"
    __reconcile_drift: false
  tasks:
    - name: Run on this cluster
      ansible.builtin.import_tasks: tasks/cluster.yml

- name: Sum up
  ansible.builtin.import_playbook: plays/closing.yml
  vars:
    __reconcile_drift: false
