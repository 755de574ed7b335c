---
scenario:
  name: spark_executor_metrics
