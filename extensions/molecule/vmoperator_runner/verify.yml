---
- name: Verify the VM's objects
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: List what has the VM's label
      ansible.builtin.command: kubectl get configmaps,secrets,pvc,pods,services -n benches -l app.kubernetes.io/instance=bench-1 -o name
      register: found
      changed_when: false

    - name: Check that the VM has each of its objects
      ansible.builtin.assert:
        that: found.stdout_lines == expected
        fail_msg: The VM has {{ found.stdout_lines }}.
      vars:
        expected:
          - configmap/bench-1
          - configmap/bench-1.record
          - secret/bench-1-display-secret
          - persistentvolumeclaim/bench-1-runner-data
          - persistentvolumeclaim/bench-1-system-disk
          - pod/bench-1
          - service/bench-1
