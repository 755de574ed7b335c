---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: steadystate-operator
  namespace: steadystate-operator
