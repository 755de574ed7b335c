---
apiVersion: steadystate.k8s/v1alpha1
kind: Reconciler
metadata:
  name: default
spec:
  otelCollector:
    enabled: true
  victoriametricsConvert:
    kinds: [ServiceMonitor, PrometheusRule]
    prune: true
