# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: defaults_info
short_description: List every role variable with its default
version_added: 0.1.0
description:
  - Reads the argument specs of the collection's roles on the controller. It needs no cluster.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
attributes:
  check_mode:
    description: In check mode O(dest) is not written.
    support: full
  diff_mode:
    description: It changes nothing.
    support: N/A
options:
  format:
    description:
      - V(table) and V(list) give key, type, default, required and description. V(json) and V(yaml) map key to default.
      - Those two leave out a variable that follows another, such as C(otel_collector_namespaces), since a value would pin it.
    type: str
    choices: [table, list, json, yaml]
    default: table
  show:
    description: Whether to print RV(text) as it is, without the quoting that a callback would add.
    type: bool
    default: false
  dest:
    description: A file on the controller to write RV(text) to. A relative path starts at the folder that you run from. Writing it is not reported as a change.
    type: path
"""

EXAMPLES = r"""
- name: Print the defaults
  steadystate.k8s.defaults_info:
    format: yaml
    show: true
"""

RETURN = r"""
text:
  description: The listing.
  returned: success
  type: str
"""
