---
# Written by `make generate`. Edit the module or the registry, not this file.
victoriametrics_stack_kinds: []
victoriametrics_stack_adopt: false
victoriametrics_stack_wait_timeout: 120
victoriametrics_stack_allow_skip_validation: false
victoriametrics_stack_program_version: null
victoriametrics_stack_allowed_env_placeholders: []
victoriametrics_stack_enforce_endpoint_slices: false
victoriametrics_stack_disable_secret_key_space_trim: false
victoriametrics_stack_trusted_namespaces: null
victoriametrics_stack_namespaces: "{{ reconcile_namespaces | default([]) }}"
victoriametrics_stack_cluster_domain_name: ""
victoriametrics_stack_config_data_budget_bytes: 524288
victoriametrics_stack_max_rule_config_maps: 32
victoriametrics_stack_metrics_version: ""
victoriametrics_stack_logs_version: ""
victoriametrics_stack_traces_version: ""
victoriametrics_stack_alertmanager_version: ""
victoriametrics_stack_config_reloader_image: ""
victoriametrics_stack_component_defaults: {}
victoriametrics_stack_container_registry: ""
victoriametrics_stack_enable_strict_security: false
victoriametrics_stack_disable_self_service_scrape_creation: false
victoriametrics_stack_enable_default_prestop_hook: true
victoriametrics_stack_enable_tcp6: false
victoriametrics_stack_loopback: ""
victoriametrics_stack_common_labels: {}
victoriametrics_stack_common_annotations: {}
victoriametrics_stack_openshift_compatibility: auto
victoriametrics_stack_allowed_service_accounts: []
victoriametrics_stack_max_shard_count: 100
victoriametrics_stack_max_replica_count: 1000
