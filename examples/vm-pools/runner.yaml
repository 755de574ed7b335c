# What the pods of VMs need in their namespace. Where VM-Operator is installed, these exist already.
---
apiVersion: v1
kind: Namespace
metadata:
  name: desktops
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# CD images. The pod of every VM mounts it, so it needs storage that several nodes can share.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: vmop-image-repository
  namespace: desktops
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vm-runner
  namespace: desktops
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vm-runner
  namespace: desktops
rules:
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms], verbs: [get, list, patch]}
  - {apiGroups: [vmoperator.jdrupes.org], resources: [vms/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vm-runner
  namespace: desktops
subjects:
  - {kind: ServiceAccount, name: vm-runner, namespace: desktops}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vm-runner}
