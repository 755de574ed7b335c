# Prometheus rules for the daemon, its VictoriaMetrics stack, the Spark ledger and reconcile runs. Drop the groups that you have no use for.
---
groups:
  - name: steadystate-daemon
    rules:
      - alert: SteadyStateDaemonDown
        expr: absent(steadystate_daemon_uptime_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the daemon is scraped. New model pods may be refused, and executors go uncounted.
      - alert: SteadyStateDaemonHasNoLeader
        expr: max(steadystate_daemon_leader) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: No replica holds the lease, so no controller runs, and executors go uncounted.
      - alert: SteadyStateDaemonErrors
        expr: sum by (controller, reason) (increase(steadystate_daemon_errors_total{reason!="Conflict"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} keeps failing with {{ $labels.reason }}. The daemon's log says more."
      - alert: SteadyStateControllerFailing
        expr: >-
          sum by (controller) (increase(steadystate_controller_runs_total{result="failure"}[10m])) > 0
          and time() - max by (controller) (steadystate_controller_last_success_time_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Every run of {{ $labels.controller }} has failed for a quarter of an hour. The daemon's log names the objects."
      - alert: SteadyStateControllerSlow
        expr: >-
          sum by (controller) (increase(steadystate_controller_run_duration_seconds_sum[30m]))
          / sum by (controller) (increase(steadystate_controller_run_duration_seconds_count[30m])) > 30
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.controller }} takes more than 30 seconds, so changes reach the cluster late."
      - alert: SteadyStateKServeConfigMalformed
        expr: max(steadystate_daemon_kserve_config_malformed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: KServe's metricsAggregator settings are malformed. A replica that restarts will not become ready.
      - alert: SteadyStateSettingsRefused
        expr: max(steadystate_daemon_settings_refused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The daemon cannot use its settings file, and goes on with the last good one. It would not survive a restart.
      - alert: SteadyStateAdmissionFailing
        expr: sum(rate(steadystate_admission_requests_total{result=~"malformed|unavailable"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The webhook keeps answering with errors, so new model pods may be refused.
      - alert: SteadyStateAdmissionSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(steadystate_admission_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One admission request in a hundred takes more than 250 ms.

  # Without honor_labels, an object's namespace is in the label exported_namespace.
  - name: steadystate-victoriametrics
    rules:
      - alert: SteadyStateStackParentFailed
        expr: >-
          max by (kind, namespace, exported_namespace, name)
          (steadystate_victoriametrics_parent_status{status="failed"}) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} has failed.
            Its pods are down, or it takes no more changes. Its status says why.
      # A crashing pod makes its parent alternate between failed and expanding.
      - alert: SteadyStateStackParentStuck
        expr: >-
          max by (kind, namespace, exported_namespace, name)
          (max_over_time(steadystate_victoriametrics_parent_status{status="expanding"}[30m])) == 1
          and max by (kind, namespace, exported_namespace, name)
          (steadystate_victoriametrics_parent_status{status=~"expanding|failed"}) == 1
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} has not been
            ready for half an hour. Its status says what it waits for.
      - alert: SteadyStateStackObjectsBroken
        expr: max by (kind, namespace, exported_namespace) (steadystate_victoriametrics_broken_objects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} of the kind {{ $labels.kind }} in {{ or $labels.exported_namespace $labels.namespace }} are
            left out for a fault of theirs. Their status says which. The stack itself runs.

  - name: steadystate-spark
    rules:
      # Joined before the difference is taken, since a gap often comes with a new leader, and so with a new series.
      - alert: SteadyStateSparkGap
        expr: increase((max by (ledger) (steadystate_spark_gaps_total))[1h:1m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events were lost, so the counters of {{ $labels.ledger }} are lower bounds."
      - alert: SteadyStateSparkLedgerNearlyFull
        expr: max by (ledger) (steadystate_spark_ledger_usage_ratio) >= 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The ledger {{ $labels.ledger }} is nearly full. Counting stops when it is."

  - name: steadystate-reconcile
    rules:
      - alert: SteadyStateReconcileFailing
        expr: steadystate_reconcile_success == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Reconcile runs{{ with $labels.cluster }} on {{ . }}{{ end }} have been failing for 30 minutes."
      - alert: SteadyStateReconcileStale
        expr: time() - steadystate_reconcile_start_time_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: "No reconcile run has started{{ with $labels.cluster }} on {{ . }}{{ end }} for an hour."
      - alert: SteadyStateReconcileNeverSettles
        expr: >-
          sum by (cluster, controller)
          (steadystate_reconcile_objects{action=~"updated|recreated", controller!="spark_executor_metrics"}) > 0
        for: 2h
        labels: {severity: info}
        annotations:
          summary: >-
            Every run of {{ $labels.controller }}{{ with $labels.cluster }} on {{ . }}{{ end }} changes something.
            Something else may be undoing its work.
