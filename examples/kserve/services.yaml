---
apiVersion: v1
kind: Namespace
metadata:
  name: models
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: chat
  namespace: models
  annotations:
    serving.kserve.io/deploymentMode: Standard
    serving.kserve.io/autoscalerClass: keda
    sidecar.opentelemetry.io/inject: chat-predictor
spec:
  predictor:
    maxReplicas: 4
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
                - vllm:num_requests_running
              query: vllm:num_requests_running
            target:
              type: Value
              value: "4"
