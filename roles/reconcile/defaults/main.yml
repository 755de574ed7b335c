---
reconcile_namespaces: []
reconcile_disabled_controllers: []
reconcile_leader_election: false
reconcile_lease_namespace: ""
reconcile_lease_duration: 300
reconcile_qps: null
reconcile_burst: null
reconcile_metrics_textfile: ""

# A switch has the name of the role that it turns on.
converge_enabled: false  # noqa: var-naming[no-role-prefix]
otel_collector_enabled: true  # noqa: var-naming[no-role-prefix]
pod_metrics_enabled: false  # noqa: var-naming[no-role-prefix]
victoriametrics_convert_enabled: true  # noqa: var-naming[no-role-prefix]
spark_executor_metrics_enabled: false  # noqa: var-naming[no-role-prefix]
vmoperator_cleanup_enabled: false  # noqa: var-naming[no-role-prefix]
