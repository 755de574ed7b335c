---
- name: Prepare Prometheus objects
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Install the stand-in CRDs and the sources
      steadystate.k8s.converge:
        src:
          - ../../../tests/crds/prometheus.yaml
          - ../../../tests/crds/victoriametrics.yaml
          - ../../../examples/prometheus/shop.yaml
