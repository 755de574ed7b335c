---
# Written by `make generate`. Edit the module or the registry, not this file.
requires_ansible: ">=2.18.0"
action_groups:
  cluster:
    - apply_set_info
    - cluster_info
    - converge
    - converge_sets
    - kserve_metrics_info
    - lease
    - object_info
    - operator_status
    - otel_collector
    - pod_metrics
    - reconcile_plan
    - reconcile_report
    - spark_executor_metrics
    - victoriametrics_convert
    - victoriametrics_stack
    - vmoperator_assignment
    - vmoperator_cleanup
    - vmoperator_console
    - vmoperator_runner
    - vmoperator_vm
    - vmoperator_vm_info
