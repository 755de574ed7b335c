# The least that spark_executor_metrics needs, with the executors and the ledger in one namespace.
# Each further namespace needs only the rule for pods.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: spark-executor-metrics
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [spark-executor-metrics]
    verbs: [get, update]
  # Not needed if the ledger is made beforehand, as an empty ConfigMap.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
