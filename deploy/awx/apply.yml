---
# The last job of the workflow in docs/approving.md. Without the preview's artifact it fails, and writes nothing.
- name: Apply what was approved
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    converge_expect_plan: "{{ approved_plan | default('', true) }}"
  roles:
    - steadystate.k8s.converge
