---
- name: Create the control plane
  ansible.builtin.import_playbook: steadystate.k8s.molecule_create
