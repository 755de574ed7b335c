# A pod like those that Knative makes for an InferenceService.
---
apiVersion: v1
kind: Namespace
metadata:
  name: serving
---
apiVersion: v1
kind: Pod
metadata:
  name: iris-predictor
  namespace: serving
  labels:
    serving.kserve.io/inferenceservice: iris
  annotations:
    serving.kserve.io/enable-metric-aggregation: "true"
    serving.kserve.io/enable-prometheus-scraping: "true"
spec:
  containers:
    - name: kserve-container
      image: example/model:1
    - name: queue-proxy
      image: example/qpext:1
