---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reconcilers.steadystate.k8s
spec:
  group: steadystate.k8s
  scope: Namespaced
  names:
    kind: Reconciler
    plural: reconcilers
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Success, type: boolean, jsonPath: .status.success}
        - {name: Unchanged, type: integer, jsonPath: .status.summary.unchanged}
        - {name: Skipped, type: integer, jsonPath: .status.summary.skipped}
        - {name: Failed, type: integer, jsonPath: .status.summary.failed}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Runs controllers of steadystate.k8s in its own namespace.
          type: object
          properties:
            # The SDK makes each key of spec a variable of the highest precedence. Keep this closed.
            spec:
              type: object
              default: {}
              properties:
                otelCollector:
                  description: Sidecar collectors for the namespace's InferenceServices.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: true}
                    prune: {type: boolean, default: true}
                    kserveConfig:
                      description: In place of the key opentelemetryCollector of KServe's ConfigMap.
                      type: object
                      required: [scrapeInterval, metricReceiverEndpoint]
                      properties:
                        scrapeInterval: {type: string, maxLength: 64}
                        metricReceiverEndpoint: {type: string, maxLength: 512}
                        resource:
                          type: object
                          properties:
                            cpuRequest: {type: string, maxLength: 64}
                            memoryRequest: {type: string, maxLength: 64}
                            cpuLimit: {type: string, maxLength: 64}
                            memoryLimit: {type: string, maxLength: 64}
                podMetrics:
                  description: KServe's metric settings in the pod templates of the namespace's workloads. It rolls their pods.
                  type: object
                  default: {}
                  x-kubernetes-validations:
                    - rule: "!has(self.enabled) || !self.enabled || has(self.matchLabels)"
                      message: matchLabels must say which workloads to patch
                  properties:
                    enabled: {type: boolean, default: false}
                    # Checked here, because the finalizer needs it too, and must not be held up.
                    matchLabels:
                      description: The labels of the workloads.
                      type: object
                      minProperties: 1
                      maxProperties: 10
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      x-kubernetes-validations:
                        - rule: >-
                            self.all(key, size(key) <= 253 && key.matches(
                            '^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: each key must be the key of a label
                victoriametricsConvert:
                  description: VictoriaMetrics objects for the namespace's Prometheus objects.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: true}
                    prune: {type: boolean, default: false}
                    argocdIgnore: {type: boolean, default: false}
                    kinds:
                      description: Empty means all.
                      type: array
                      default: []
                      x-kubernetes-list-type: set
                      items:
                        type: string
                        enum: [ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig, AlertmanagerConfig]
                    dropLabelPrefixes:
                      type: array
                      default: []
                      maxItems: 100
                      items: {type: string, maxLength: 317}
                    dropAnnotationPrefixes:
                      type: array
                      default: []
                      maxItems: 100
                      items: {type: string, maxLength: 317}
                victoriametricsStack:
                  description: The workloads of the namespace's VMSingle, VMAgent and other parents.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: false}
                    kinds:
                      description: Empty means all.
                      type: array
                      default: []
                      x-kubernetes-list-type: set
                      items:
                        type: string
                        enum: [VMSingle, VMCluster, VMAgent, VMAlert, VMAlertmanager, VMAuth, VLSingle, VLCluster, VLAgent, VLogs, VTSingle, VTCluster]
                sparkExecutorMetrics:
                  description: Counts of the namespace's Spark jobs, in its ConfigMap spark-executor-metrics.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: false}
                    applications: {type: boolean, default: false}
                    prefix: {type: string, default: "", maxLength: 64}
                    selector: {type: string, default: "", maxLength: 1024}
                    labels:
                      type: array
                      default: []
                      maxItems: 20
                      items: {type: string, maxLength: 317}
                vmoperatorCleanup:
                  description: Housekeeping of the namespace's VM pools.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: false}
                vmoperatorRunner:
                  description: The pods, disks and settings of the namespace's VMs.
                  type: object
                  default: {}
                  properties:
                    enabled: {type: boolean, default: false}
            status:
              type: object
              properties:
                success:
                  description: Whether the last run succeeded.
                  type: boolean
                summary:
                  description: Objects by outcome in the last run.
                  type: object
                  additionalProperties: {type: integer}
                controllers:
                  description: For each controller, ok, changed, skipped, failed or not_run.
                  type: object
                  additionalProperties: {type: string}
                withheld:
                  description: The controllers that the spec turns on, and that the operator's installer has disabled.
                  type: array
                  items: {type: string}
                conditions:
                  description: Written by the Operator SDK.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
