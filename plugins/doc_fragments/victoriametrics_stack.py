"""Documentation of the options that say how the VictoriaMetrics programs' configuration is made."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  allow_skip_validation:
    description:
      - Whether a child's annotation C(operator.victoriametrics.com/skip-validation) turns off the checks of its
        expressions, series selectors, templates and regular expressions. It never turns off another check.
    type: bool
    default: false
  program_version:
    description:
      - The versions of the programs that will read the result. A child that needs a newer one is then broken.
      - Give one version as text, a list, or a mapping with the keys C(vmagent), C(vmalert), C(vmauth) and C(alertmanager).
        Outside a mapping, 1.x is taken for VictoriaMetrics and 0.x for Alertmanager.
      - An enterprise build's version ends in V(-enterprise).
    type: raw
"""

    GENERATION = r"""
options:
  allowed_env_placeholders:
    description: The environment variables of the program that a child may name as C(%{NAME}). Any other stays plain text.
    type: list
    elements: str
    default: []
  enforce_endpoint_slices:
    description: Whether a VMServiceScrape with no C(discoveryRole) discovers EndpointSlices, and not Endpoints.
    type: bool
    default: false
  disable_secret_key_space_trim:
    description: Whether to keep the white space at the end of a Secret's value.
    type: bool
    default: false
"""
