---
- name: Verify the stack
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that all seven objects are operational
      ansible.builtin.command: >-
        kubectl get vmsingle,vmagent,vmalertmanager,vmalert,vmrule,vmauth,vmuser -n monitoring
        -o jsonpath={.items[*].status.updateStatus}
      register: states
      changed_when: false
      failed_when: states.stdout.split() != ['operational'] * 7
