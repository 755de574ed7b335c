# Written by `make generate`. Edit the module or the registry, not this file.
# The least that pod_metrics needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-pod-metrics
rules:
  # For the mode policy, whose dry runs RBAC cannot tell from real pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # For the mode workloads.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, patch]
  # For the mode workloads.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, patch]
  # For scrape of this kind, in its namespace.
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmpodscrapes]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete]
  # For scrape of this kind, in its namespace.
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete]
---
# Bind it in KServe's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-read-kserve-config
  namespace: kserve
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [get]
---
# Bind it in the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-pod-metrics-cluster-wide
rules:
  # For the mode policy.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    resourceNames: [steadystate-pod-metrics, steadystate-pod-metrics-trial]
    verbs: [get, create, patch, delete]
  # For the mode webhook.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete]
