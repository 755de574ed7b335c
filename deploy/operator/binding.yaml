---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-operator
subjects:
  - kind: ServiceAccount
    name: steadystate-operator
    namespace: steadystate-operator
