# The least that each of the three modules needs.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vmoperator-vm-info
rules:
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vmoperator-assignment
rules:
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms], verbs: [list, patch]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms/status], verbs: [patch]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vmpools], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vmoperator-cleanup
rules:
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms, vmpools], verbs: [list]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
