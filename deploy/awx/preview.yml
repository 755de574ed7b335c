---
# The first job of the workflow in docs/approving.md. It takes the variables of the role converge, and writes nothing.
- name: Preview the sets
  hosts: localhost
  connection: local
  gather_facts: false
  check_mode: true
  diff: true
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - steadystate.k8s.converge
  tasks:
    - name: Hand the plan to the later jobs of the workflow
      ansible.builtin.set_stats:
        data:
          approved_plan: "{{ converge_result.plan }}"
        aggregate: false
