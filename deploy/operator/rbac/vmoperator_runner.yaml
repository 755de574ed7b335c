# Written by `make generate`. Edit the module or the registry, not this file.
# What the operator needs so that a Reconciler can turn on vmoperator_runner.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-operator-vmoperator-runner
rules:
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms]
    verbs: [get, list, patch]
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vmpools]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps, secrets, persistentvolumeclaims]
    verbs: [get, list, create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-operator-vmoperator-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-operator-vmoperator-runner
subjects:
  - {kind: ServiceAccount, name: steadystate-operator, namespace: steadystate-operator}
