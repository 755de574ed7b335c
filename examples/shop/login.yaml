---
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: not-a-real-password
