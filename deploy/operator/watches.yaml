---
- group: steadystate.k8s
  version: v1alpha1
  kind: Reconciler
  playbook: playbook.yml
  # Sources are not watched, so this is how soon a new InferenceService or ServiceMonitor is seen.
  # With the run itself it stays under the minute within which Spark's counts are exact.
  reconcilePeriod: 45s
  snakeCaseParameters: false
  markUnsafe: true
  finalizer:
    name: steadystate.k8s/remove-dependents
    vars:
      reconciler_is_deleted: true
  # These are read by name. The SDK's cache would list and watch them everywhere, and answer with stale copies.
  blacklist:
    - {group: "", version: v1, kind: ConfigMap}
    - {group: serving.kserve.io, version: v1alpha1, kind: ClusterServingRuntime}
    - {group: "", version: v1, kind: Namespace}
    - {group: "", version: v1, kind: PersistentVolumeClaim}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
    - {group: "", version: v1, kind: Service}
    - {group: "", version: v1, kind: ServiceAccount}
    - {group: apps, version: v1, kind: DaemonSet}
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: StatefulSet}
    - {group: autoscaling, version: v2, kind: HorizontalPodAutoscaler}
    - {group: autoscaling.k8s.io, version: v1, kind: VerticalPodAutoscaler}
    - {group: gateway.networking.k8s.io, version: v1, kind: HTTPRoute}
    - {group: networking.k8s.io, version: v1, kind: Ingress}
    - {group: networking.k8s.io, version: v1, kind: NetworkPolicy}
    - {group: policy, version: v1, kind: PodDisruptionBudget}
    - {group: rbac.authorization.k8s.io, version: v1, kind: Role}
    - {group: rbac.authorization.k8s.io, version: v1, kind: RoleBinding}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VLogs}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMAgent}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMAlert}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMAlertmanager}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMAuth}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMCluster}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMNodeScrape}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMSingle}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMStaticScrape}
    - {group: operator.victoriametrics.com, version: v1beta1, kind: VMUser}
    - {group: operator.victoriametrics.com, version: v1, kind: VLAgent}
    - {group: operator.victoriametrics.com, version: v1, kind: VLCluster}
    - {group: operator.victoriametrics.com, version: v1, kind: VLSingle}
    - {group: operator.victoriametrics.com, version: v1, kind: VMAnomaly}
    - {group: operator.victoriametrics.com, version: v1, kind: VTCluster}
    - {group: operator.victoriametrics.com, version: v1, kind: VTSingle}
    - {group: vmoperator.jdrupes.org, version: v1, kind: VirtualMachine}
