---
- name: Prepare a namespace
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Create it
      steadystate.k8s.converge:
        definition: {apiVersion: v1, kind: Namespace, metadata: {name: serving}}
