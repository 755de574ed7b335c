---
scenario:
  name: pod_metrics
