# Written by `make generate`. Edit the module or the registry, not this file.
# The least that spark_executor_metrics needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-spark-executor-metrics
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # Only with applications.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch]
  # Only in the ledger's namespace.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [spark-executor-metrics]
    verbs: [get, update]
  # The same, and not needed if the ledger is made beforehand, empty.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
