---
- name: Do the housekeeping of the VMs
  steadystate.k8s.vmoperator_cleanup:
    namespace: "{{ vmoperator_cleanup_namespace | default(omit, true) }}"
    namespaces: "{{ vmoperator_cleanup_namespaces }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: vmoperator_cleanup_result
