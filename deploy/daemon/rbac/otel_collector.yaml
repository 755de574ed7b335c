# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run otel_collector.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-otel-collector
rules:
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices, servingruntimes]
    verbs: [list, watch]
  # For blockOwnerDeletion, where the cluster enforces it, as OpenShift does.
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices/finalizers]
    verbs: [update]
  - apiGroups: [opentelemetry.io]
    resources: [opentelemetrycollectors]
    verbs: [get, list, create, patch, delete, watch]
  # Not needed with image. It is for one dry run, which RBAC cannot tell from a real pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # For workloads with deployment.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, patch, watch]
  # For workloads with autoscaling.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, list, create, patch, delete, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-otel-collector
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-otel-collector
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
---
# A RoleBinding in KServe's namespace is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-otel-collector-kserve
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-otel-collector-kserve
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-otel-collector-kserve
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
---
# Leave these two out where the notes say that they are not needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-otel-collector-cluster-wide
rules:
  # Optional. Without it, the ports of KServe's shipped runtimes are assumed.
  - apiGroups: [serving.kserve.io]
    resources: [clusterservingruntimes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-otel-collector-cluster-wide
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-otel-collector-cluster-wide
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
