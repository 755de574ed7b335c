# A custom kind with every sort of list and map, for the tests of the engine.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.test
spec:
  group: example.test
  scope: Namespaced
  names:
    kind: Widget
    plural: widgets
  versions:
  - name: v1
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
            properties:
              size:
                type: integer
                default: 1
              colour:
                type: string
              shiny:
                type: boolean
              serial:
                type: string
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: serial is immutable
              steps:
                type: array
                items:
                  type: string
              tags:
                type: array
                x-kubernetes-list-type: set
                items:
                  type: string
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
                - side
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      type: string
                    side:
                      type: string
                      default: left
                    count:
                      type: integer
              selector:
                type: object
                x-kubernetes-map-type: atomic
                additionalProperties:
                  type: string
              resources:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              free:
                type: object
                x-kubernetes-preserve-unknown-fields: true
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
