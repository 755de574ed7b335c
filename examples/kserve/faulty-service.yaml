# The API server accepts this service, and no metric of it ever arrives. The doctor says why.
---
apiVersion: v1
kind: Namespace
metadata:
  name: clinic
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: summarise
  namespace: clinic
  annotations:
    serving.kserve.io/enable-prometheus-scraping: "True"
    sidecar.opentelemetry.io/inject: summarise
spec:
  predictor:
    model:
      modelFormat:
        name: huggingface
    autoScaling:
      metrics:
        - type: PodMetric
          podmetric:
            metric:
              backend: opentelemetry
              metricNames:
                - vllm:num_requests_waiting
              query: vllm:num_requests_waiting
            target:
              type: Value
              value: "2"
