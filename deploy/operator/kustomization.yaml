---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - account.yaml
  - role.yaml
  - binding.yaml
  - deployment.yaml
  - rbac/pod_metrics.yaml
  - rbac/spark_executor_metrics.yaml
  # These two may start any pod and read any Secret.
  - rbac/victoriametrics_stack.yaml
  - rbac/vmoperator_runner.yaml
configMapGenerator:
  - name: steadystate-operator-settings
    namespace: steadystate-operator
    files: [settings.yml]
images:
  - name: steadystate-operator
    newName: example/steadystate-operator
    newTag: 0.3.0
