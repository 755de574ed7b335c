---
argument_specs:
  main:
    short_description: Count the Spark executors
    description: Runs M(steadystate.k8s.spark_executor_metrics), and leaves its result in C(spark_executor_metrics_result).
    options:
      spark_executor_metrics_namespaces:
        description: Where to count executors. It follows C(reconcile_namespaces); empty means everywhere.
        type: list
        elements: str
        default: []
      spark_executor_metrics_prefix:
        description: Put before each metric's name, with no separator.
        type: str
        default: ""
      spark_executor_metrics_labels:
        description: Keys of the pod labels that become metric labels.
        type: list
        elements: str
        default: []
      spark_executor_metrics_ledger:
        description: The C(namespace) and C(name) of the ledger, if not the service account's and C(spark-executor-metrics).
        type: dict
        default: {}
      spark_executor_metrics_textfile:
        description: A file for node-exporter's textfile collector.
        type: str
        default: ""
      spark_executor_metrics_pushgateway:
        description: URL of a Pushgateway.
        type: str
        default: ""
      spark_executor_metrics_pushgateway_job:
        description: The C(job) label of what is pushed.
        type: str
        default: spark_executor_metrics
