# A stand-in for the collector kind, with defaults of its own as the real one has.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opentelemetrycollectors.opentelemetry.io
spec:
  group: opentelemetry.io
  scope: Namespaced
  names:
    kind: OpenTelemetryCollector
    plural: opentelemetrycollectors
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required:
            - config
            properties:
              mode:
                type: string
                enum:
                - sidecar
                - deployment
              replicas:
                type: integer
                default: 1
              managementState:
                type: string
                default: managed
              upgradeStrategy:
                type: string
              image:
                type: string
              ingress:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              resources:
                type: object
                properties:
                  requests:
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              config:
                type: object
                x-kubernetes-preserve-unknown-fields: true
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
