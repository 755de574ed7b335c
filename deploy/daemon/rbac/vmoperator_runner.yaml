# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run vmoperator_runner.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-vmoperator-runner
rules:
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms]
    verbs: [get, list, patch, watch]
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vmpools]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets, persistentvolumeclaims]
    verbs: [get, list, create, patch, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, create, patch, delete, watch]
  # Only with load_balancer_service.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, create, patch, delete, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-vmoperator-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-vmoperator-runner
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
