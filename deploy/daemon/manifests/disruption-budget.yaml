---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: steadystate-daemon
