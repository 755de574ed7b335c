---
# A molecule scenario's create.yml imports this. See docs/molecule.md.
- name: Start a throwaway control plane
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __control_plane_folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    __control_plane_arguments:
      - start
      - "{{ __control_plane_folder }}"
      - "{{ control_plane_pods | default('Ready') | string }}"
      - "{{ control_plane_lifetime | default(14400) | string }}"
  tasks:
    - name: Start it
      ansible.builtin.import_tasks: tasks/control_plane.yml

    - name: Read the inventory, as each later step will
      ansible.builtin.meta: refresh_inventory

    # Ansible only warns about an inventory that it cannot read, and the next step would then use the user's own cluster.
    - name: Make sure that the later steps reach it
      when: lookup('ansible.builtin.env', 'KUBECONFIG') | realpath != (__control_plane_folder ~ '/control-plane/kubeconfig') | realpath
      block:
        - name: Stop it again
          ansible.builtin.import_tasks: tasks/control_plane.yml
          vars:
            __control_plane_arguments: [stop, "{{ __control_plane_folder }}"]

        - name: End the scenario
          ansible.builtin.fail:
            msg: >-
              The scenario's steps would not reach the control plane, so it was stopped.
              Let Ansible read molecule's inventory folder, and keep auto among the enabled inventory plugins.
