# Stands in for the ConfigMap that KServe installs.
---
apiVersion: v1
kind: Namespace
metadata:
  name: kserve
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inferenceservice-config
  namespace: kserve
data:
  opentelemetryCollector: >-
    {"scrapeInterval": "5s", "metricReceiverEndpoint": "keda-otel-scaler.keda.svc:4317",
    "metricScalerEndpoint": "keda-otel-scaler.keda.svc:4318"}
  metricsAggregator: '{"enableMetricAggregation": "false", "enablePrometheusScraping": "false"}'
