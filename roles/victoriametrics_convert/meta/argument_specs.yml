---
argument_specs:
  main:
    short_description: Keep VictoriaMetrics objects in step with Prometheus operator objects
    description: Runs M(steadystate.k8s.victoriametrics_convert), and leaves its result in C(victoriametrics_convert_result).
    options:
      victoriametrics_convert_namespaces:
        description: Where to convert. It follows C(reconcile_namespaces); empty means everywhere.
        type: list
        elements: str
        default: []
      victoriametrics_convert_kinds:
        description: The kinds of source to convert. Empty means all.
        type: list
        elements: str
        choices: [ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig, AlertmanagerConfig]
        default: []
      victoriametrics_convert_drop_label_prefixes:
        description: Labels whose key starts with one of these are not copied.
        type: list
        elements: str
        default: []
      victoriametrics_convert_drop_annotation_prefixes:
        description: Annotations whose key starts with one of these are not copied.
        type: list
        elements: str
        default: []
      victoriametrics_convert_argocd_ignore:
        description: Whether to annotate each target so that Argo CD leaves it alone.
        type: bool
        default: false
      victoriametrics_convert_owner_references:
        description: Whether each source owns its target.
        type: bool
        default: false
      victoriametrics_convert_adopt:
        description: Whether to take over targets that someone else wrote.
        type: bool
        default: false
      victoriametrics_convert_prune:
        description: Whether to delete our targets whose source is gone.
        type: bool
        default: false
      victoriametrics_convert_state:
        description: Whether our targets should exist.
        type: str
        choices: [present, absent]
        default: present
