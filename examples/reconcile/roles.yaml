# What reconcile's default controllers need. Bind the first Role in each of reconcile_namespaces.
---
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
