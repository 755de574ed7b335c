---
- name: Verify the folder's objects
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that template text arrived intact
      ansible.builtin.command: kubectl get configmap settings -n shop -o jsonpath={.data.alert}
      register: alert
      changed_when: false
      failed_when: "'$labels.pod' not in alert.stdout"
