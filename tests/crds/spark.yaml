# A stand-in for the Spark operator's kind, with the fields that the metrics read.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sparkapplications.sparkoperator.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a stand-in for tests
spec:
  group: sparkoperator.k8s.io
  scope: Namespaced
  names:
    kind: SparkApplication
    plural: sparkapplications
  versions:
    - name: v1beta2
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
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              required: [driverInfo]
              properties:
                applicationState:
                  type: object
                  required: [state]
                  properties:
                    state: {type: string}
                driverInfo: {type: object}
                executionAttempts: {type: integer, format: int32}
                submissionAttempts: {type: integer, format: int32}
                lastSubmissionAttemptTime: {type: string, format: date-time, nullable: true}
                terminationTime: {type: string, format: date-time, nullable: true}
