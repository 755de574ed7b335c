---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Count Spark's executors and applications
    description: Runs M(steadystate.k8s.spark_executor_metrics), and leaves its result in C(spark_executor_metrics_result).
    options:
      spark_executor_metrics_namespaces:
        description:
          - Where to count executors. Empty means everywhere.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      spark_executor_metrics_selector:
        description:
          - Which pods are executors, as for C(kubectl -l), or a mapping of labels, or one with C(matchLabels) and C(matchExpressions).
          - Empty means C(spark-role=executor,sparkoperator.k8s.io/launched-by-spark-operator=true). It does not select among
            applications.
        type: raw
        default: ""
      spark_executor_metrics_applications:
        description:
          - Whether to count the SparkApplications of C(sparkoperator.k8s.io/v1beta2) too. Turning it on keeps the executors'
            counts.
        type: bool
        default: false
      spark_executor_metrics_prefix:
        description:
          - Put before each metric's name, with no separator.
        type: str
        default: ""
      spark_executor_metrics_labels:
        description:
          - Keys of the labels that become metric labels. A pod or an application without one gets the value V(Unknown).
          - V(namespace) falls back on its namespace.
        type: list
        elements: str
        default: []
      spark_executor_metrics_ledger:
        description:
          - The ConfigMap that holds the counts. It has room for about 24,000 executors and applications together, and a warning
            comes at 80%.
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
