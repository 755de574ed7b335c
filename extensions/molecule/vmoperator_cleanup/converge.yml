---
- name: Clean up
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: steadystate.k8s.vmoperator_cleanup
      vars:
        vmoperator_cleanup_namespace: desktops
        vmoperator_cleanup_missing_pool_grace: 0
