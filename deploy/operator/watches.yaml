---
- group: steadystate.k8s
  version: v1alpha1
  kind: Reconciler
  playbook: playbook.yml
  # Sources are not watched, so this is how soon a new InferenceService or ServiceMonitor is seen.
  reconcilePeriod: 1m
  snakeCaseParameters: false
  markUnsafe: true
  finalizer:
    name: steadystate.k8s/remove-dependents
    vars:
      reconciler_is_deleted: true
  # These are read by name. The SDK's cache would want to list and watch them everywhere.
  blacklist:
    - {group: "", version: v1, kind: ConfigMap}
    - {group: serving.kserve.io, version: v1alpha1, kind: ClusterServingRuntime}
