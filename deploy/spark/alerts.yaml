# Prometheus rules for Spark's jobs. If you set a prefix, put it before each name that starts with spark_.
# The rules for a gap and for a full ledger are the group steadystate-spark of deploy/daemon/monitoring/alerts.yaml.
---
groups:
  - name: spark
    rules:
      - alert: SparkApplicationFailed
        expr: sum without (instance, pod) (increase(spark_application_failure_count[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A Spark application has failed in the last 15 minutes.
      - alert: SparkSubmissionFailed
        expr: sum without (instance, pod) (increase(spark_application_failed_submission_count[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The Spark operator could not submit an application in the last 15 minutes.
      # Single executors fail in healthy jobs too, as when they are scaled down.
      - alert: SparkExecutorsFailing
        expr: >-
          (sum without (instance, pod) (increase(spark_executor_failure_count[30m])) >= 5)
          > sum without (instance, pod) (increase(spark_executor_success_count[30m])) / 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than a quarter of the Spark executors that end have failed.
      - alert: SparkApplicationsStartSlowly
        expr: >-
          sum without (instance, pod, le) (increase(spark_application_start_latency_seconds_histogram_bucket{le=~"300(.0)?"}[1h]))
          < sum without (instance, pod) (increase(spark_application_start_latency_seconds_histogram_count[1h])) / 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most Spark applications wait more than five minutes before they run.
      # A Pushgateway goes on serving the last counts after the job that pushes them has stopped.
      - alert: SparkCountsStale
        expr: (time() - push_time_seconds > 300) and on (job, instance) steadystate_spark_ledger_usage_ratio
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The counts of the ledger {{ $labels.instance }} are no longer pushed."
