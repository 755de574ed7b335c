# The least that the modules for single VMs need. For the housekeeping and for running all VMs, see ../rbac/.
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
  name: vmoperator-console
rules:
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms], verbs: [get]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms/status], verbs: [patch]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vmpools], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, patch]}
