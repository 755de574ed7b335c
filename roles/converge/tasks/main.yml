---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Make a cluster match any manifests, writing only what differs
  steadystate.k8s.converge_sets:
    sets: "{{ converge_sets }}"
    common:
      definition: "{{ omit if converge_definition is none else converge_definition }}"
      src: "{{ converge_src or omit }}"
      template: "{{ converge_template or omit }}"
      kustomize: "{{ converge_kustomize or omit }}"
      helm: "{{ omit if converge_helm is none else converge_helm }}"
      namespace: "{{ converge_namespace or omit }}"
      namespaces: "{{ converge_namespaces }}"
      state: "{{ converge_state }}"
      strategy: "{{ converge_strategy }}"
      compare: "{{ converge_compare }}"
      field_manager: "{{ converge_field_manager }}"
      force_conflicts: "{{ converge_force_conflicts }}"
      adopt_managers: "{{ converge_adopt_managers }}"
      owner_reference: "{{ converge_owner_reference or omit }}"
      apply_set: "{{ converge_apply_set or omit }}"
      prune: "{{ converge_prune }}"
      allow_empty: "{{ converge_allow_empty }}"
      max_deletions: "{{ omit if converge_max_deletions is none else converge_max_deletions }}"
      rules: "{{ converge_rules }}"
      validate_first: "{{ converge_validate_first }}"
      restart_on_config_change: "{{ converge_restart_on_config_change }}"
      ignore_fields: "{{ converge_ignore_fields }}"
      recreate: "{{ converge_recreate }}"
      wait: "{{ converge_wait }}"
      wait_timeout: "{{ converge_wait_timeout }}"
      concurrency: "{{ converge_concurrency }}"
      return_objects: "{{ converge_return_objects }}"
  register: converge_result
