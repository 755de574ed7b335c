# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run victoriametrics_convert.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-victoriametrics-convert
rules:
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, prometheusrules, probes, scrapeconfigs, alertmanagerconfigs]
    verbs: [list, watch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmservicescrapes, vmpodscrapes, vmrules, vmprobes, vmscrapeconfigs, vmalertmanagerconfigs]
    verbs: [get, list, create, patch, delete, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-victoriametrics-convert
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-victoriametrics-convert
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
