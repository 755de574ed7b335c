# The least that vmoperator_vm_info and vmoperator_assignment need. For the housekeeping, see ../rbac/.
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
