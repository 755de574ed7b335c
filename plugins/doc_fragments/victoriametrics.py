"""Documentation of the options that say how Prometheus objects are converted."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  drop_label_prefixes:
    description: Labels whose key starts with one of these are not copied. It is plain text, so V(app) drops C(application) too.
    type: list
    elements: str
    default: []
  drop_annotation_prefixes:
    description: The same for annotations.
    type: list
    elements: str
    default: []
  argocd_ignore:
    description: Whether to annotate each target so that Argo CD neither prunes it nor calls its application out of sync.
    type: bool
    default: false
"""

    KINDS = r"""
options:
  kinds:
    description: The kinds of source to convert. Empty means all.
    type: list
    elements: str
    choices: [ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig, AlertmanagerConfig]
    default: []
"""
