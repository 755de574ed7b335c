# Written by `make generate`. Edit the module or the registry, not this file.
# The least that vmoperator_runner needs. Where it works in all namespaces, make the first a ClusterRole.
---
# Bind it in each of the controller's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steadystate-vmoperator-runner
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
  # Only with load_balancer_service.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, create, patch, delete]
