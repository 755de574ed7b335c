---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Do the housekeeping of VM-Operator's VMs
    description: Runs M(steadystate.k8s.vmoperator_cleanup), and leaves its result in C(vmoperator_cleanup_result).
    options:
      vmoperator_cleanup_namespace:
        description:
          - The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
        type: str
        default: ""
      vmoperator_cleanup_namespaces:
        description:
          - Several namespaces, each cleaned on its own, if C(vmoperator_cleanup_namespace) is unset. Empty never means everywhere.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      vmoperator_cleanup_missing_pool_grace:
        description:
          - Seconds for which an assignment outlasts its pool, from the first run that misses the pool. With V(0), that run
            removes it.
        type: int
        default: 3600
