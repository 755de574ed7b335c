# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run victoriametrics_stack.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-victoriametrics-stack
rules:
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents, vmsingles, vmalerts, vmalertmanagers, vmauths, vmclusters, vlsingles, vlogs, vlclusters, vlagents, vtsingles, vtclusters,
                vmservicescrapes, vmpodscrapes, vmprobes, vmnodescrapes, vmstaticscrapes, vmscrapeconfigs, vmrules, vmalertmanagerconfigs, vmusers]
    verbs: [get, list, watch]
  # Optional. With it, a run names the objects that nothing runs, and a VMUser can name them.
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmanomalies, vmanomalyconfigs, vmdistributed, vldistributed]
    verbs: [get, list, watch]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents/status, vmsingles/status, vmalerts/status, vmalertmanagers/status, vmauths/status, vmclusters/status, vlsingles/status, vlogs/status,
                vlclusters/status, vlagents/status, vtsingles/status, vtclusters/status, vmservicescrapes/status, vmpodscrapes/status, vmprobes/status,
                vmnodescrapes/status, vmstaticscrapes/status, vmscrapeconfigs/status, vmrules/status, vmalertmanagerconfigs/status, vmusers/status]
    verbs: [patch]
  # Only with adopt, to remove the operator's finalizer.
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmagents, vmsingles, vmalerts, vmalertmanagers, vmauths, vmclusters, vlsingles, vlogs, vlclusters, vlagents, vtsingles, vtclusters,
                vmservicescrapes, vmpodscrapes, vmprobes, vmnodescrapes, vmstaticscrapes, vmscrapeconfigs, vmrules, vmalertmanagerconfigs, vmusers]
    verbs: [patch]
  # Only where the cluster checks who may set an owner reference, as OpenShift does.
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
    verbs: [get, list, create, patch, delete, watch]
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
  # Optional. A namespace selector with labels needs it.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # Optional. With it, a status says why a workload is stuck.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # Optional. With it, an object that fails or recovers gets an Event.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, create, patch, delete, watch]
  # It grants these to the programs, and so must hold them.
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
  name: steadystate-daemon-victoriametrics-stack
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-victoriametrics-stack
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
---
# Leave these two out where the notes say that they are not needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-victoriametrics-stack-cluster-wide
rules:
  # Only with trusted_namespaces and no list of namespaces.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get, list, create, patch, delete, watch]
  - apiGroups: [""]
    resources: [nodes, nodes/metrics, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [route.openshift.io]
    resources: [routers/metrics, registry/metrics]
    verbs: [get]
  - apiGroups: [image.openshift.io]
    resources: [routers/metrics, registry/metrics]
    verbs: [get]
  - nonResourceURLs: [/metrics, /metrics/resources, /metrics/slis]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-victoriametrics-stack-cluster-wide
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-victoriametrics-stack-cluster-wide
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
