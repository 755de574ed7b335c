# A stand-in for KEDA's ScaledObject, as strict as the real one about the fields that it has.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scaledobjects.keda.sh
spec:
  group: keda.sh
  scope: Namespaced
  names:
    kind: ScaledObject
    plural: scaledobjects
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [scaleTargetRef, triggers]
            properties:
              cooldownPeriod: {type: integer, format: int32, minimum: 0}
              minReplicaCount: {type: integer, format: int32, minimum: 0}
              maxReplicaCount: {type: integer, format: int32, minimum: 1}
              scaleTargetRef:
                type: object
                required: [name]
                properties:
                  apiVersion: {type: string}
                  kind: {type: string}
                  name: {type: string, minLength: 1}
              triggers:
                type: array
                minItems: 1
                items:
                  type: object
                  required: [type, metadata]
                  properties:
                    type: {type: string, minLength: 1}
                    metadata:
                      type: object
                      additionalProperties: {type: string}
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
