# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run spark_executor_metrics.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-spark-executor-metrics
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-spark-executor-metrics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-spark-executor-metrics
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
