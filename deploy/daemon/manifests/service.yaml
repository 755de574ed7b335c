---
apiVersion: v1
kind: Service
metadata:
  name: steadystate-daemon
  namespace: steadystate-system
  labels:
    app.kubernetes.io/name: steadystate-daemon
spec:
  selector:
    app.kubernetes.io/name: steadystate-daemon
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
