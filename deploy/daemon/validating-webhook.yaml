# Has the daemon refuse invalid VictoriaMetrics objects. Apply it once the replicas are ready.
# Without cert-manager, put your CA certificate in clientConfig.caBundle.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: steadystate-victoriametrics
  annotations:
    cert-manager.io/inject-ca-from: steadystate-system/steadystate-daemon
webhooks:
  - name: victoriametrics.steadystate.k8s
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: steadystate-system
        name: steadystate-daemon
        path: /validate-victoriametrics
    # No subresource and no DELETE is named, so a status write and a deletion never come here.
    rules:
      - apiGroups: [operator.victoriametrics.com]
        apiVersions: [v1, v1beta1]
        operations: [CREATE, UPDATE]
        resources:
          - vlagents
          - vlclusters
          - vlogs
          - vlsingles
          - vmagents
          - vmalertmanagerconfigs
          - vmalertmanagers
          - vmalerts
          - vmauths
          - vmclusters
          - vmnodescrapes
          - vmpodscrapes
          - vmprobes
          - vmrules
          - vmscrapeconfigs
          - vmservicescrapes
          - vmsingles
          - vmstaticscrapes
          - vmusers
          - vtclusters
          - vtsingles
    # So that a finalizer can be removed even while the daemon is down.
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: sets-a-spec
        expression: >-
          oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
