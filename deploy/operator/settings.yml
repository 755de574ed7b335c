---
# The installer's settings, as the roles' own variables. They hold for every Reconciler, and none can change them.

# The controllers that no Reconciler may turn on. Also take their files of rbac/ out of kustomization.yaml.
reconcile_disabled_controllers: []

# Each guard that is not set here has its default, such as vmoperator_runner_allowed_images.
victoriametrics_stack_trusted_namespaces: []

# Where Spark's counts go. Without it they are only in each namespace's ledger.
# spark_executor_metrics_pushgateway: http://pushgateway.monitoring:9091
