---
- name: Start or stop the control plane
  ansible.builtin.command:
    argv: "{{ [ansible_playbook_python, '-m', 'control_plane'] + __control_plane_arguments }}"
    expand_argument_vars: false
  environment:
    PYTHONPATH: "{{ playbook_dir }}/../plugins/plugin_utils"
  register: __control_plane
  changed_when: __control_plane.stdout == 'changed'
  failed_when: false

- name: Say what went wrong
  ansible.builtin.fail:
    msg: "{{ __control_plane.stderr }}"
  when: __control_plane.rc != 0
