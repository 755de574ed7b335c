---
- name: Verify the collector
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that the service has its sidecar collector
      ansible.builtin.command: kubectl get opentelemetrycollector chat-predictor -n models -o jsonpath={.spec.mode}
      register: mode
      changed_when: false
      failed_when: mode.stdout != 'sidecar'
