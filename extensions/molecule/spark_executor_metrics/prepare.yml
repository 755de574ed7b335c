---
- name: Prepare a running executor
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Create the executor
      steadystate.k8s.converge:
        src: ../../../examples/spark/executors.yaml

    - name: Let it run
      ansible.builtin.command:
        cmd: kubectl patch pod nightly-exec-1 -n etl --subresource=status -p '{"status":{"phase":"Running"}}'
      changed_when: true
