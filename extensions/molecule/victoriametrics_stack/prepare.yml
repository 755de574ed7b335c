---
- name: Prepare a stack's objects
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Install the stand-in CRDs and the parents
      steadystate.k8s.converge:
        src:
          - ../../../tests/crds/victoriametrics.yaml
          - ../../../tests/crds/victoriametrics-workloads.yaml
          - ../../../examples/victoriametrics-stack/monitoring.yaml
