---
- name: Verify the metrics
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that the textfile has the running executor
      ansible.builtin.assert:
        that: series in lookup('ansible.builtin.file', folder ~ '/spark.prom')
        fail_msg: The textfile lacks {{ series }}.
      vars:
        folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        series: spark_executor_running_count{app_type="batch"} 1.0
