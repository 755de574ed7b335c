---
# A molecule scenario's destroy.yml imports this. See docs/molecule.md.
- name: Stop the throwaway control plane, and delete its files
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __control_plane_arguments: [stop, "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"]
  tasks:
    - name: Stop it
      ansible.builtin.import_tasks: tasks/control_plane.yml
