---
- name: Count the executors
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: steadystate.k8s.spark_executor_metrics
      vars:
        spark_executor_metrics_namespaces: [etl]
        spark_executor_metrics_labels: [app_type]
        spark_executor_metrics_ledger: {namespace: etl}
        spark_executor_metrics_textfile: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/spark.prom"
