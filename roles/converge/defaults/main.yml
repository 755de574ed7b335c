---
# Written by `make generate`. Edit the module or the registry, not this file.
converge_definition: null
converge_src: []
converge_template: []
converge_kustomize: []
converge_helm: null
converge_kind: ""
converge_name: ""
converge_api_version: ""
converge_expect_plan: null
converge_rollback_on_failure: false
converge_create_namespace: false
converge_namespace: ""
converge_namespaces: "{{ reconcile_namespaces | default([]) }}"
converge_state: present
converge_strategy: apply
converge_compare: auto
converge_field_manager: steadystate
converge_force_conflicts: true
converge_adopt_managers: []
converge_owner_reference: {}
converge_apply_set: ""
converge_prune: false
converge_allow_empty: false
converge_max_deletions: null
converge_delete_contents: false
converge_rules: []
converge_validate_first: false
converge_restart_on_config_change: false
converge_ignore_fields: []
converge_recreate: false
converge_wait: false
converge_wait_timeout: 120
converge_concurrency: 8
converge_return_objects: false
converge_sets: []
