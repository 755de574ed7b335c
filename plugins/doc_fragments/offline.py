"""Documentation that the modules which need no cluster share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  sealed:
    description: Not for playbooks. The action plugin puts arguments that may be secret here, so that Ansible does not log them.
    type: str
"""
