---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  alert: "{{ $labels.pod }} is down"
