# A cluster for logs, a collector of every pod's log that writes to it, and a database for traces.
---
apiVersion: v1
kind: Namespace
metadata: {name: monitoring}
---
apiVersion: operator.victoriametrics.com/v1
kind: VLCluster
metadata: {name: main, namespace: monitoring}
spec:
  vlstorage:
    replicaCount: 2
    retentionPeriod: 30d
    storage:
      volumeClaimTemplate:
        spec:
          resources: {requests: {storage: 10Gi}}
  vlselect: {}
  vlinsert: {}
---
apiVersion: operator.victoriametrics.com/v1
kind: VLAgent
metadata: {name: nodes, namespace: monitoring}
spec:
  k8sCollector: {enabled: true}
  remoteWrite:
    - url: http://vlinsert-main.monitoring.svc:9481/insert/native
---
apiVersion: operator.victoriametrics.com/v1
kind: VTSingle
metadata: {name: main, namespace: monitoring}
spec:
  retentionPeriod: 14d
  storage:
    resources: {requests: {storage: 10Gi}}
