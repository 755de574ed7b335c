---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Do the housekeeping of VM-Operator's VMs
  steadystate.k8s.vmoperator_cleanup:
    namespace: "{{ vmoperator_cleanup_namespace or omit }}"
    namespaces: "{{ vmoperator_cleanup_namespaces }}"
    missing_pool_grace: "{{ vmoperator_cleanup_missing_pool_grace }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: vmoperator_cleanup_result
