---
- name: Converge the manifests
  steadystate.k8s.converge:
    src: "{{ converge_src or omit }}"
    definition: "{{ omit if converge_definition is none else converge_definition }}"
    namespace: "{{ converge_namespace }}"
    namespaces: "{{ converge_namespaces }}"
    state: "{{ converge_state }}"
    strategy: "{{ converge_strategy }}"
    compare: "{{ converge_compare }}"
    field_manager: "{{ converge_field_manager }}"
    force_conflicts: "{{ converge_force_conflicts }}"
    adopt_managers: "{{ converge_adopt_managers }}"
    owner_reference: "{{ converge_owner_reference }}"
    apply_set: "{{ converge_apply_set }}"
    prune: "{{ converge_prune }}"
    allow_empty: "{{ converge_allow_empty }}"
    ignore_fields: "{{ converge_ignore_fields }}"
    recreate: "{{ converge_recreate }}"
    wait: "{{ converge_wait }}"
    wait_timeout: "{{ converge_wait_timeout }}"
    concurrency: "{{ converge_concurrency }}"
    return_objects: "{{ converge_return_objects }}"
  register: converge_result
