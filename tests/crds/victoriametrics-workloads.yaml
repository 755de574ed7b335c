# Stand-ins for the VictoriaMetrics operator's parents, and for the children that the converter does not write.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmsingles.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMSingle, plural: vmsingles}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              relabelConfig:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {name: {type: string, default: ""}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmclusters.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMCluster, plural: vmclusters}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmagents.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMAgent, plural: vmagents}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.shardCount, statusReplicasPath: .status.shards, labelSelectorPath: .status.selector}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              shardCount: {type: integer, default: 0}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmalerts.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMAlert, plural: vmalerts}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              notifierConfigRef:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {name: {type: string, default: ""}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmalertmanagers.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMAlertmanager, plural: vmalertmanagers}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmauths.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMAuth, plural: vmauths}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vlsingles.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VLSingle, plural: vlsingles}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vlclusters.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VLCluster, plural: vlclusters}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vlagents.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VLAgent, plural: vlagents}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vlogs.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VLogs, plural: vlogs}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vtsingles.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VTSingle, plural: vtsingles}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vtclusters.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VTCluster, plural: vtclusters}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmnodescrapes.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMNodeScrape, plural: vmnodescrapes}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmstaticscrapes.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMStaticScrape, plural: vmstaticscrapes}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmusers.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMUser, plural: vmusers}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, lastTransitionTime, lastUpdateTime]
                  properties: {type: {type: string}}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              passwordRef:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {name: {type: string, default: ""}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vmanomalies.operator.victoriametrics.com
spec:
  group: operator.victoriametrics.com
  scope: Namespaced
  names: {kind: VMAnomaly, plural: vmanomalies}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
