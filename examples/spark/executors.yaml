# Pods with the labels that the Spark operator gives to executors.
---
apiVersion: v1
kind: Namespace
metadata:
  name: etl
---
apiVersion: v1
kind: Pod
metadata:
  name: nightly-exec-1
  namespace: etl
  labels:
    app_type: batch
    spark-role: executor
    sparkoperator.k8s.io/launched-by-spark-operator: "true"
spec:
  containers:
    - name: executor
      image: example/spark:1
