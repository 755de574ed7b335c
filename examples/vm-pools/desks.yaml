# A pool of two desktops, for everyone with the role staff.
---
apiVersion: v1
kind: Namespace
metadata:
  name: desktops
---
apiVersion: vmoperator.jdrupes.org/v1
kind: VmPool
metadata:
  name: desks
  namespace: desktops
spec:
  retention: PT8h
  permissions:
    - role: staff
      may: [start, accessConsole]
---
apiVersion: vmoperator.jdrupes.org/v1
kind: VirtualMachine
metadata:
  name: desk-1
  namespace: desktops
spec:
  pools: [desks]
  vm:
    maximumCpus: 2
---
apiVersion: vmoperator.jdrupes.org/v1
kind: VirtualMachine
metadata:
  name: desk-2
  namespace: desktops
spec:
  pools: [desks]
  vm:
    maximumCpus: 2
