---
- name: Verify the housekeeping
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that the VM is unassigned and still started
      steadystate.k8s.vmoperator_vm_info:
        namespace: desktops
        name: desk-1
      register: found
      failed_when: found.vms[0].assignment != {} or found.vms[0].state != 'Running'
