---
- name: Prepare an InferenceService
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Install the stand-in CRDs and the service
      steadystate.k8s.converge:
        src:
          - ../../../tests/crds/kserve.yaml
          - ../../../tests/crds/opentelemetry.yaml
          - ../../../examples/kserve/services.yaml
