---
- name: Run steadystate.k8s.assign_vm
  ansible.builtin.import_playbook: steadystate.k8s.assign_vm
