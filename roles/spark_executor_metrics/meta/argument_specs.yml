---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Count running, successful and failed Spark executors
    description: Runs M(steadystate.k8s.spark_executor_metrics), and leaves its result in C(spark_executor_metrics_result).
    options:
      spark_executor_metrics_namespaces:
        description:
          - Where to count executors. Empty means everywhere.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      spark_executor_metrics_prefix:
        description:
          - Put before each metric's name, with no separator.
        type: str
        default: ""
      spark_executor_metrics_labels:
        description:
          - Keys of the pod labels that become metric labels. A pod without one gets the value V(Unknown).
          - V(namespace) falls back on the pod's namespace.
        type: list
        elements: str
        default: []
      spark_executor_metrics_ledger:
        description:
          - The ConfigMap that holds the counts. It has room for about 24,000 executors, and a warning comes at 80%.
          - M(steadystate.k8s.spark_executor_metrics) describes its keys.
        type: dict
        default: {}
      spark_executor_metrics_textfile:
        description:
          - A file for node-exporter's textfile collector, replaced atomically. New content counts as a change.
        type: str
        default: ""
      spark_executor_metrics_pushgateway:
        description:
          - URL of a Pushgateway, with C(user:password@) for basic authentication. E(SSL_CERT_FILE) names a private authority.
          - Every run replaces the group whose C(job) is C(spark_executor_metrics_pushgateway_job) and whose C(instance) is
            the ledger's namespace and name.
        type: str
        default: ""
      spark_executor_metrics_pushgateway_job:
        description:
          - The C(job) label of what is pushed.
        type: str
        default: spark_executor_metrics
