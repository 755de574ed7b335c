---
apiVersion: v1
kind: ConfigMap
metadata:
  name: steadystate-daemon-settings
  namespace: steadystate-system
data:
  # The roles' own variables. The daemon reads them when it starts.
  settings.yml: |
    reconcile_namespaces: []
