---
# Registers a daemon that runs outside the cluster. Give daemon_url, and daemon_ca, the file of its authority.
- name: Send new model pods to the daemon
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Converge the webhook's configuration
      steadystate.k8s.pod_metrics:
        mode: webhook
        namespaces: "{{ namespaces | default([]) }}"
        webhook:
          url: "{{ daemon_url }}"
          ca_bundle: "{{ lookup('ansible.builtin.file', daemon_ca) }}"
        state: "{{ state | default('present') }}"
