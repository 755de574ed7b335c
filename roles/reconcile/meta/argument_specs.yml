---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Run every enabled controller once, and report
    description:
      - Checks every setting, then runs the controllers in a fixed order. One that fails stops no other, and fails the run
        at its end.
      - The outcome is left in C(reconcile_result), and published to the calling job as C(reconcile).
    options:
      reconcile_kubeconfig:
        description: The cluster's kubeconfig, as a path or a mapping. Unset, it is found as for any module.
        type: raw
      reconcile_context:
        description: The kubeconfig's context, if not its current one.
        type: str
        default: ""
      reconcile_namespaces:
        description:
          - The namespaces to work in, for which Roles are enough. Empty means everywhere.
        type: list
        elements: str
        default: []
      reconcile_disabled_controllers:
        description:
          - Controllers to leave out, whatever their switches say.
        type: list
        elements: str
        default: []
      reconcile_leader_election:
        description:
          - Whether to take the Lease C(steadystate-reconcile) first, and to skip the run if another run has it.
        type: bool
        default: false
      reconcile_lease_namespace:
        description:
          - The Lease's namespace. Empty means the ServiceAccount's.
        type: str
        default: ""
      reconcile_lease_duration:
        description:
          - Seconds after which a dead run's lease is taken over. Keep it above the time of the slowest controller.
        type: int
        default: 300
      reconcile_qps:
        description:
          - Most requests a second, over the whole run. Unset, there is no limit.
        type: float
      reconcile_burst:
        description:
          - Requests that may go at once under C(reconcile_qps). Unset, it equals that.
        type: int
      reconcile_metrics_textfile:
        description:
          - A file for node-exporter's textfile collector, to get the run's metrics.
        type: str
        default: ""
      converge_enabled:
        description: Whether to run the controller C(converge).
        type: bool
        default: false
      otel_collector_enabled:
        description: Whether to run the controller C(otel_collector).
        type: bool
        default: true
      pod_metrics_enabled:
        description: Whether to run the controller C(pod_metrics).
        type: bool
        default: false
      victoriametrics_convert_enabled:
        description: Whether to run the controller C(victoriametrics_convert).
        type: bool
        default: true
      victoriametrics_stack_enabled:
        description: Whether to run the controller C(victoriametrics_stack).
        type: bool
        default: false
      spark_executor_metrics_enabled:
        description: Whether to run the controller C(spark_executor_metrics).
        type: bool
        default: false
      vmoperator_cleanup_enabled:
        description: Whether to run the controller C(vmoperator_cleanup).
        type: bool
        default: false
      vmoperator_runner_enabled:
        description: Whether to run the controller C(vmoperator_runner).
        type: bool
        default: false
