---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: steadystate-operator
rules:
  - apiGroups: [steadystate.k8s]
    resources: [reconcilers]
    verbs: [get, list, watch, update]
  - apiGroups: [steadystate.k8s]
    resources: [reconcilers/status]
    verbs: [update, patch]

  # otelCollector
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [inferenceservice-config]
    verbs: [get]
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices, servingruntimes]
    verbs: [list]
  - apiGroups: [serving.kserve.io]
    resources: [clusterservingruntimes]
    verbs: [get, list]
  # For blockOwnerDeletion, where the cluster enforces it, as OpenShift does.
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices/finalizers]
    verbs: [update]
  - apiGroups: [opentelemetry.io]
    resources: [opentelemetrycollectors]
    verbs: [get, list, watch, create, patch, delete]
  # For one dry run that shows the sidecar's image. It is not needed if settings.yml has otel_collector_image.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]

  # victoriametricsConvert
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, prometheusrules, probes, scrapeconfigs, alertmanagerconfigs]
    verbs: [list]
  - apiGroups: [operator.victoriametrics.com]
    resources: [vmservicescrapes, vmpodscrapes, vmrules, vmprobes, vmscrapeconfigs, vmalertmanagerconfigs]
    verbs: [get, list, watch, create, patch, delete]

  # vmoperatorCleanup
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms, vmpools]
    verbs: [list]
  - apiGroups: [vmoperator.jdrupes.org]
    resources: [vms/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
