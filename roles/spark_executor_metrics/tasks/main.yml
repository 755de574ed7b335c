---
- name: Count the Spark executors
  steadystate.k8s.spark_executor_metrics:
    namespaces: "{{ spark_executor_metrics_namespaces }}"
    prefix: "{{ spark_executor_metrics_prefix | default(omit, true) }}"
    labels: "{{ spark_executor_metrics_labels }}"
    ledger: "{{ spark_executor_metrics_ledger }}"
    textfile: "{{ spark_executor_metrics_textfile | default(omit, true) }}"
    pushgateway: "{{ spark_executor_metrics_pushgateway | default(omit, true) }}"
    pushgateway_job: "{{ spark_executor_metrics_pushgateway_job }}"
  register: spark_executor_metrics_result
