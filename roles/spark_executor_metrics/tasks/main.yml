---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Count Spark's executors and applications
  steadystate.k8s.spark_executor_metrics:
    namespaces: "{{ spark_executor_metrics_namespaces }}"
    selector: "{{ spark_executor_metrics_selector }}"
    applications: "{{ spark_executor_metrics_applications }}"
    prefix: "{{ spark_executor_metrics_prefix }}"
    labels: "{{ spark_executor_metrics_labels }}"
    ledger: "{{ spark_executor_metrics_ledger }}"
    textfile: "{{ spark_executor_metrics_textfile or omit }}"
    pushgateway: "{{ spark_executor_metrics_pushgateway or omit }}"
    pushgateway_job: "{{ spark_executor_metrics_pushgateway_job }}"
  register: spark_executor_metrics_result
