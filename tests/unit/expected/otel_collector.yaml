# Each case has the arguments of the filter otel_collector, and the whole manifest that it returns.
---
everything-set:
  metadata:
    name: ranker-predictor
    namespace: search
    labels: {not: copied}
    annotations: {prometheus.kserve.io/port: "7070", prometheus.kserve.io/path: /not-used}
  metric_names: [queue_depth, batch_size]
  kserve_config:
    scrapeInterval: 12s
    metricReceiverEndpoint: receiver.test:4317
    metricScalerEndpoint: not-used.test:4318
    resource: {cpuRequest: "0.25", memoryRequest: 0.5Gi, cpuLimit: 3000m, memoryLimit: 3072Mi}
  collector:
    apiVersion: opentelemetry.io/v1beta1
    kind: OpenTelemetryCollector
    metadata:
      name: ranker-predictor
      namespace: search
      annotations: {prometheus.kserve.io/port: "7070", prometheus.kserve.io/path: /not-used}
    spec:
      mode: sidecar
      resources:
        requests: {cpu: 250m, memory: 512Mi}
        limits: {cpu: "3", memory: 3Gi}
      config:
        receivers:
          prometheus:
            config:
              scrape_configs:
                - {job_name: otel-collector, scrape_interval: 12s, static_configs: [{targets: ["localhost:7070"]}]}
        processors:
          <<: &always
            resourcedetection/env: {detectors: [env], timeout: 2s, override: false}
            transform:
              metric_statements:
                - context: datapoint
                  statements:
                    - set(attributes["namespace"], resource.attributes["k8s.namespace.name"])
                    - set(attributes["deployment"], resource.attributes["k8s.deployment.name"])
                    - set(attributes["pod"], resource.attributes["k8s.pod.name"])
          filter/metrics:
            metrics:
              include: {match_type: strict, metric_names: [queue_depth, batch_size]}
        exporters:
          otlp: {endpoint: "receiver.test:4317", compression: none, tls: {insecure: true}}
        service:
          pipelines:
            metrics:
              receivers: [prometheus]
              processors: [resourcedetection/env, transform, filter/metrics]
              exporters: [otlp]

nothing-set:
  metadata: {name: ranker-explainer, namespace: search, annotations: {}}
  metric_names: null
  kserve_config: '{"scrapeInterval": null, "resource": {"cpuLimit": ""}}'
  collector:
    apiVersion: opentelemetry.io/v1beta1
    kind: OpenTelemetryCollector
    metadata: {name: ranker-explainer, namespace: search}
    spec:
      mode: sidecar
      config:
        receivers:
          prometheus:
            config:
              scrape_configs:
                - {job_name: otel-collector, scrape_interval: "", static_configs: [{targets: ["localhost:8080"]}]}
        processors: *always
        exporters:
          otlp: {endpoint: "", compression: none, tls: {insecure: true}}
        service:
          pipelines:
            metrics:
              receivers: [prometheus]
              processors: [resourcedetection/env, transform]
              exporters: [otlp]
