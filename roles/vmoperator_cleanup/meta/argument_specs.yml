---
argument_specs:
  main:
    short_description: Do the housekeeping of the VMs
    description: Runs M(steadystate.k8s.vmoperator_cleanup), and leaves its result in C(vmoperator_cleanup_result).
    options:
      vmoperator_cleanup_namespace:
        description: The namespace of the VMs. Unset, C(vmoperator_cleanup_namespaces) counts.
        type: str
        default: ""
      vmoperator_cleanup_namespaces:
        description: Several namespaces. It follows C(reconcile_namespaces); empty means the service account's.
        type: list
        elements: str
        default: []
