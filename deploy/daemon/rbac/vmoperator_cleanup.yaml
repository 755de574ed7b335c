# Written by `make generate`. Edit the module or the registry, not this file.
# The least that the daemon needs to run vmoperator_cleanup.
---
# With a list of namespaces, a RoleBinding in each is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-daemon-vmoperator-cleanup
rules:
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms, vmpools]
    verbs: [list, watch]
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: steadystate-daemon-vmoperator-cleanup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: steadystate-daemon-vmoperator-cleanup
subjects:
  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}
