# Written by `make generate`. Edit the module or the registry, not this file.
# The least that reconcile needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-reconcile
rules:
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices, servingruntimes]
    verbs: [list]
  # For blockOwnerDeletion, where the cluster enforces it, as OpenShift does.
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices/finalizers]
    verbs: [update]
  - apiGroups: [opentelemetry.io]
    resources: [opentelemetrycollectors]
    verbs: [get, list, create, patch, delete]
  # Not needed with image. It is for one dry run, which RBAC cannot tell from a real pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # For workloads with deployment.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, patch]
  # For workloads with autoscaling.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, prometheusrules, probes, scrapeconfigs, alertmanagerconfigs]
    verbs: [list]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmservicescrapes, vmpodscrapes, vmrules, vmprobes, vmscrapeconfigs, vmalertmanagerconfigs]
    verbs: [get, list, create, patch, delete]
  # Only with reconcile_leader_election, and only in reconcile_lease_namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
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
  name: steadystate-reconcile-cluster-wide
rules:
  # Optional. Without it, the ports of KServe's shipped runtimes are assumed.
  - apiGroups: [serving.kserve.io]
    resources: [clusterservingruntimes]
    verbs: [get, list]
