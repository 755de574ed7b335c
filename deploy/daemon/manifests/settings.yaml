---
apiVersion: v1
kind: ConfigMap
metadata:
  name: steadystate-daemon-settings
  namespace: steadystate-system
data:
  # The roles' own variables. The daemon takes up a change without a restart.
  settings.yml: |
    reconcile_namespaces: []
