# A small shop's monitoring, for hosts with no Kubernetes. The rule of the team "billing" misspells $labels.
---
apiVersion: v1
kind: Secret
metadata:
  name: exporter
  namespace: shop
stringData:
  token: example-token
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMStaticScrape
metadata:
  name: database
  namespace: shop
spec:
  jobName: database
  targetEndpoints:
    - targets: ["database.example:9187"]
      bearerTokenSecret: {name: exporter, key: token}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: database
  namespace: shop
spec:
  groups:
    - name: database
      rules:
        - alert: DatabaseIsDown
          expr: up{job="database"} == 0
          for: 5m
          labels: {namespace: shop}
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMRule
metadata:
  name: invoices
  namespace: billing
spec:
  groups:
    - name: invoices
      rules:
        - alert: InvoicesAreLate
          expr: invoices_waiting > 100
          annotations:
            summary: "{{ $lables.instance }} is behind."
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMAlertmanagerConfig
metadata:
  name: pager
  namespace: shop
spec:
  route: {receiver: hook}
  receivers:
    - name: hook
      webhook_configs: [{url: "https://pager.example/shop"}]
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMUser
metadata:
  name: dashboards
  namespace: shop
spec:
  generatePassword: true
  targetRefs:
    - static: {url: "http://store.example:8428"}
      paths: [/api/v1/query.*]
