---
- name: Run the VMs
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: steadystate.k8s.vmoperator_runner
      vars:
        vmoperator_runner_namespace: benches
        vmoperator_runner_load_balancer_service: true
