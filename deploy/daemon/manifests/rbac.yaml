---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon
rules:
  # For Spark. With --namespaces, a Role in each of them is enough.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch]
  # For the webhook. A Role in KServe's namespace is enough, but could not be installed before KServe.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon
subjects:
  - kind: ServiceAccount
    name: steadystate-daemon
    namespace: steadystate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [spark-executor-metrics]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [steadystate-daemon]
    verbs: [get, update]
  # RBAC cannot limit create to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: steadystate-daemon
subjects:
  - kind: ServiceAccount
    name: steadystate-daemon
    namespace: steadystate-system
