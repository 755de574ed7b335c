# Stand-ins for VM-Operator's two kinds, with the defaults that the rules meet.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vms.vmoperator.jdrupes.org
spec:
  group: vmoperator.jdrupes.org
  scope: Namespaced
  names:
    kind: VirtualMachine
    plural: vms
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .spec.vm.state}
        - {name: Pool, type: string, jsonPath: .status.assignment.pool}
        - {name: User, type: string, jsonPath: .status.assignment.user}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                pools: {type: array, items: {type: string}, default: []}
                vm:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    state: {type: string, enum: [Running, Stopped], default: Stopped}
            status:
              type: object
              default: {}
              x-kubernetes-preserve-unknown-fields: true
              properties:
                assignment: {type: object, additionalProperties: {type: string}, default: {}}
                consoleUser: {type: string, default: ""}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmpools.vmoperator.jdrupes.org
spec:
  group: vmoperator.jdrupes.org
  scope: Namespaced
  names:
    kind: VmPool
    plural: vmpools
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                retention: {type: string, default: PT1h}
