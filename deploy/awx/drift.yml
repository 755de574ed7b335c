---
- name: Run steadystate.k8s.drift
  ansible.builtin.import_playbook: steadystate.k8s.drift
