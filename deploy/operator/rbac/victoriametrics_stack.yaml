# Written by `make generate`. Edit the module or the registry, not this file.
# What the operator needs so that a Reconciler can turn on victoriametrics_stack.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-operator-victoriametrics-stack
rules:
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents, vmsingles, vmalerts, vmalertmanagers, vmauths, vmclusters, vlsingles, vlogs, vlclusters, vlagents, vtsingles, vtclusters,
                vmservicescrapes, vmpodscrapes, vmprobes, vmnodescrapes, vmstaticscrapes, vmscrapeconfigs, vmrules, vmalertmanagerconfigs, vmusers]
    verbs: [get, list, watch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmanomalies, vmanomalyconfigs, vmdistributed, vldistributed]
    verbs: [get, list, watch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents/status, vmsingles/status, vmalerts/status, vmalertmanagers/status, vmauths/status, vmclusters/status, vlsingles/status, vlogs/status,
                vlclusters/status, vlagents/status, vtsingles/status, vtclusters/status, vmservicescrapes/status, vmpodscrapes/status, vmprobes/status,
                vmnodescrapes/status, vmstaticscrapes/status, vmscrapeconfigs/status, vmrules/status, vmalertmanagerconfigs/status, vmusers/status]
    verbs: [patch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents, vmsingles, vmalerts, vmalertmanagers, vmauths, vmclusters, vlsingles, vlogs, vlclusters, vlagents, vtsingles, vtclusters,
                vmservicescrapes, vmpodscrapes, vmprobes, vmnodescrapes, vmstaticscrapes, vmscrapeconfigs, vmrules, vmalertmanagerconfigs, vmusers]
    verbs: [patch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents/finalizers, vmsingles/finalizers, vmalerts/finalizers, vmalertmanagers/finalizers, vmauths/finalizers, vmclusters/finalizers,
                vlsingles/finalizers, vlogs/finalizers, vlclusters/finalizers, vlagents/finalizers, vtsingles/finalizers, vtclusters/finalizers,
                vmusers/finalizers]
    verbs: [update]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmservicescrapes, vmpodscrapes]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts, secrets, configmaps, services]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [apps]
    resources: [statefulsets/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets, services, endpoints, pods]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [extensions]
    resources: [ingresses]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-operator-victoriametrics-stack
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-operator-victoriametrics-stack
subjects:
  - {kind: ServiceAccount, name: steadystate-operator, namespace: steadystate-operator}
