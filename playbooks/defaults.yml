---
# ansible-playbook steadystate.k8s.defaults -e defaults_format=yaml -e defaults_file=settings.yml
- name: List every setting with its default
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    defaults_format: table
    defaults_file: ""
  tasks:
    - name: List the settings
      steadystate.k8s.defaults_info:
        format: "{{ defaults_format }}"
        show: "{{ not defaults_file }}"
        dest: "{{ defaults_file or omit }}"
