# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run pod_metrics.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-pod-metrics
rules:
  # For the mode policy, whose dry runs RBAC cannot tell from real pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # For the mode workloads.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, patch, watch]
  # For the mode workloads.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, patch, watch]
  # For scrape of this kind, in its namespace.
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmpodscrapes]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete, list, watch]
  # For scrape of this kind, in its namespace.
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-pod-metrics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-pod-metrics
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
---
# A RoleBinding in KServe's namespace is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-pod-metrics-kserve
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-pod-metrics-kserve
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-pod-metrics-kserve
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
---
# Leave these two out where the notes say that they are not needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-pod-metrics-cluster-wide
rules:
  # For the mode policy.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    resourceNames: [steadystate-pod-metrics, steadystate-pod-metrics-trial]
    verbs: [get, create, patch, delete, list, watch]
  # For the mode webhook.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [steadystate-pod-metrics]
    verbs: [get, create, patch, delete, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-pod-metrics-cluster-wide
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-pod-metrics-cluster-wide
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
