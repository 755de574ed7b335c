# Values for the chart victoria-metrics-k8s-stack: its CRDs are installed, and its operator does not run.
victoria-metrics-operator:
  enabled: true
  replicaCount: 0
  admissionWebhooks: {enabled: false}
  serviceMonitor: {enabled: false}
  rbac: {create: false}
  crds:
    cleanup: {enabled: false}
defaultRules:
  sources:
    vmoperator: {enabled: false}
defaultDashboards:
  sources:
    victoriametrics-operator: {enabled: false}
