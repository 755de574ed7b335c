---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Keep VictoriaMetrics objects in step with Prometheus operator objects
    description: Runs M(steadystate.k8s.victoriametrics_convert), and leaves its result in C(victoriametrics_convert_result).
    options:
      victoriametrics_convert_namespaces:
        description:
          - Where to convert. Empty means everywhere. With any, nothing outside them is read.
          - While it is empty and another converter's targets exist, nothing new is converted without C(victoriametrics_convert_adopt).
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      victoriametrics_convert_owner_references:
        description:
          - Whether each source owns its target, so that Kubernetes deletes the target with it.
        type: bool
        default: false
      victoriametrics_convert_adopt:
        description:
          - Whether to take over targets that a person or the operator's converter wrote, unless something else controls them.
        type: bool
        default: false
      victoriametrics_convert_prune:
        description:
          - Whether to delete our targets, of C(victoriametrics_convert_kinds) in C(victoriametrics_convert_namespaces), whose
            source is gone. Otherwise each is reported.
        type: bool
        default: false
      victoriametrics_convert_state:
        description:
          - V(absent) deletes all our targets of C(victoriametrics_convert_kinds) in C(victoriametrics_convert_namespaces).
            Sources are never written.
        type: str
        choices:
          - present
          - absent
        default: present
      victoriametrics_convert_drop_label_prefixes:
        description:
          - Labels whose key starts with one of these are not copied. It is plain text, so V(app) drops C(application) too.
        type: list
        elements: str
        default: []
      victoriametrics_convert_drop_annotation_prefixes:
        description:
          - The same for annotations.
        type: list
        elements: str
        default: []
      victoriametrics_convert_argocd_ignore:
        description:
          - Whether to annotate each target so that Argo CD neither prunes it nor calls its application out of sync.
        type: bool
        default: false
      victoriametrics_convert_kinds:
        description:
          - The kinds of source to convert. Empty means all.
        type: list
        elements: str
        choices:
          - ServiceMonitor
          - PodMonitor
          - PrometheusRule
          - Probe
          - ScrapeConfig
          - AlertmanagerConfig
        default: []
