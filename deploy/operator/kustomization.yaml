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
images:
  - name: steadystate-operator
    newName: example/steadystate-operator
    newTag: 0.3.0
