# Written by `make generate`. Edit the module or the registry, not this file.
# The least that vmoperator_cleanup needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-vmoperator-cleanup
rules:
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms, vmpools]
    verbs: [list]
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
