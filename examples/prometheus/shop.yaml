# A small application's monitoring, for the Prometheus operator. enableHttp2 has no counterpart, and is reported.
---
apiVersion: v1
kind: Namespace
metadata:
  name: storefront
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: storefront
spec:
  selector:
    matchLabels:
      app: web
  sampleLimit: 5000
  endpoints:
    - port: metrics
      interval: 30s
      enableHttp2: false
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: storefront
spec:
  groups:
    - name: web
      rules:
        - alert: WebIsDown
          expr: up{job="web"} == 0
          for: 5m
          annotations:
            summary: "{{ $labels.instance }} has been down for five minutes."
