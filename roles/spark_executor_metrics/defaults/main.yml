---
# Written by `make generate`. Edit the module or the registry, not this file.
spark_executor_metrics_namespaces: "{{ reconcile_namespaces | default([]) }}"
spark_executor_metrics_selector: ""
spark_executor_metrics_applications: false
spark_executor_metrics_prefix: ""
spark_executor_metrics_labels: []
spark_executor_metrics_ledger: {}
spark_executor_metrics_textfile: ""
spark_executor_metrics_pushgateway: ""
spark_executor_metrics_pushgateway_job: spark_executor_metrics
