# A plain Deployment that serves its metrics on port 8080. It declares no replicas, since KEDA sets them.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: default
spec:
  selector:
    matchLabels:
      app: worker
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
        - name: worker
          image: example/worker:1
          ports:
            - name: metrics
              containerPort: 8080
