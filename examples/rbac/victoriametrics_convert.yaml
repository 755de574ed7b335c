# Written by `make generate`. Edit the module or the registry, not this file.
# The least that victoriametrics_convert needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-victoriametrics-convert
rules:
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, prometheusrules, probes, scrapeconfigs, alertmanagerconfigs]
    verbs: [list]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmservicescrapes, vmpodscrapes, vmrules, vmprobes, vmscrapeconfigs, vmalertmanagerconfigs]
    verbs: [get, list, create, patch, delete]
