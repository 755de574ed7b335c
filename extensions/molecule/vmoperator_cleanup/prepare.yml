---
- name: Prepare an assignment whose pool is gone
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Install the stand-in CRDs and the pool
      steadystate.k8s.converge:
        src:
          - ../../../tests/crds/vmoperator.yaml
          - ../../../examples/vm-pools/desks.yaml

    - name: Assign a VM
      steadystate.k8s.vmoperator_assignment:
        namespace: desktops
        pool: desks
        user: user-1
      register: desk
      failed_when: desk.vm != 'desk-1'

    - name: Delete the pool
      ansible.builtin.command: kubectl delete vmpool desks -n desktops
      changed_when: true
