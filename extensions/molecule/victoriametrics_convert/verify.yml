---
- name: Verify the targets
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that the alert has arrived with its template
      ansible.builtin.command: kubectl get vmrule web -n storefront -o jsonpath={.spec.groups[0].rules[0].annotations.summary}
      register: summary
      changed_when: false
      failed_when: "'$labels.instance' not in summary.stdout"
