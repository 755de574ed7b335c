# Written by `make generate`. Edit the module or the registry, not this file.
# What the operator needs so that a Reconciler can turn on pod_metrics.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-operator-pod-metrics
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, patch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmpodscrapes]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-operator-pod-metrics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-operator-pod-metrics
subjects:
  - {kind: ServiceAccount, name: steadystate-operator, namespace: steadystate-operator}
