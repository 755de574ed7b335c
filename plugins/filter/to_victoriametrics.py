"""The conversion of Prometheus objects, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: to_victoriametrics
short_description: Convert a Prometheus operator object to its VictoriaMetrics counterpart
version_added: 0.1.0
description:
  - Converts a ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig or AlertmanagerConfig. It needs no cluster.
  - A warning gives the path of each field that has no counterpart.
  - Read rules with the C(file) lookup or from a module's result. In playbook variables Ansible would evaluate their templates.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.victoriametrics
positional: drop_label_prefixes, drop_annotation_prefixes, argocd_ignore, owner_references
options:
  _input:
    description: The source's manifest.
    type: dict
    required: true
  owner_references:
    description: Whether to make the source the target's owner. The source must have its C(uid).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Show a VMServiceScrape
  ansible.builtin.debug:
    msg: "{{ monitor | steadystate.k8s.to_victoriametrics(drop_label_prefixes=['helm.sh/']) }}"
  vars:
    monitor:
      apiVersion: monitoring.coreos.com/v1
      kind: ServiceMonitor
      metadata: {name: web, namespace: shop}
      spec:
        selector:
          matchLabels: {app: web}
        endpoints:
          - port: metrics
"""

RETURN = r"""
_value:
  description: The target's manifest.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._base.data import Manifest, describe
from ..module_utils._base.errors import InputError
from ..module_utils._features.victoriametrics.rules import Settings, convert
from ..plugin_utils.filters import as_filter


def to_victoriametrics(
    source: Manifest,
    drop_label_prefixes: Any = None,
    drop_annotation_prefixes: Any = None,
    argocd_ignore: Any = False,
    owner_references: Any = False,
    *,
    warn: Callable[[str], None],
) -> Manifest:
    prefixes = {"drop_label_prefixes": drop_label_prefixes, "drop_annotation_prefixes": drop_annotation_prefixes}
    settings = Settings.parse({**prefixes, "argocd_ignore": argocd_ignore, "owner_references": owner_references})
    try:
        conversion = convert(source, settings)
    except InputError as error:
        raise InputError(f"{describe(source)}: {error}") from None
    if conversion.dropped:
        warn(f"{describe(source)}: {conversion.warning}")
    return conversion.target


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"to_victoriametrics": as_filter(to_victoriametrics)}
