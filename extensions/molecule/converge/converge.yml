---
- name: Converge a folder
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: steadystate.k8s.converge
      converge_src: [../../../examples/shop]
      converge_namespace: shop
      converge_apply_set: shop
      converge_prune: true
