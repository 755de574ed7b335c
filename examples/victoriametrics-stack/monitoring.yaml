# A whole stack in one namespace: an agent scrapes, a database stores, rules fire, and users query through a proxy.
---
apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMSingle
metadata:
  name: main
  namespace: monitoring
spec:
  retentionPeriod: 30d
  storage:
    resources:
      requests: {storage: 10Gi}
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMAgent
metadata:
  name: main
  namespace: monitoring
spec:
  selectAllByDefault: true
  remoteWrite:
    - url: http://vmsingle-main.monitoring.svc:8429/api/v1/write
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMAlertmanager
metadata:
  name: main
  namespace: monitoring
spec:
  replicaCount: 2
  selectAllByDefault: true
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMAlert
metadata:
  name: main
  namespace: monitoring
spec:
  selectAllByDefault: true
  datasource:
    url: http://vmsingle-main.monitoring.svc:8429
  notifiers:
    - selector:
        labelSelector: {}
        namespaceSelector:
          matchNames: [monitoring]
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMRule
metadata:
  name: targets
  namespace: monitoring
spec:
  groups:
    - name: targets
      rules:
        - alert: TargetIsDown
          expr: up == 0
          for: 5m
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMAuth
metadata:
  name: main
  namespace: monitoring
spec:
  selectAllByDefault: true
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMUser
metadata:
  name: dashboards
  namespace: monitoring
spec:
  generatePassword: true
  targetRefs:
    - crd: {kind: VMSingle, name: main, namespace: monitoring}
      paths: [/api/v1/query.*]
