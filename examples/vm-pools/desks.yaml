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
    maximumRam: 4Gi
    networks: [{tap: {bridge: br0}}]
    disks:
      - volumeClaimTemplate:
          metadata: {name: system}
          spec: {resources: {requests: {storage: 20Gi}}}
    display: {spice: {port: 5901}}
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
    maximumRam: 4Gi
    networks: [{tap: {bridge: br0}}]
    disks:
      - volumeClaimTemplate:
          metadata: {name: system}
          spec: {resources: {requests: {storage: 20Gi}}}
    display: {spice: {port: 5902}}  # VMs with one port cannot share a node
