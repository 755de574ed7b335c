---
- name: Run steadystate.k8s.doctor
  ansible.builtin.import_playbook: steadystate.k8s.doctor
