# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: role_variables_info
short_description: Check the roles' variables without quoting a secret
version_added: 0.2.0
description:
  - Checks the variables of the collection's roles against their argument specs, on the controller. It needs no cluster.
  - The roles run it before Ansible's own check, whose errors quote the value that was given, whatever it is.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
attributes:
  check_mode:
    description: It changes nothing.
    support: full
  diff_mode:
    description: It changes nothing.
    support: N/A
options:
  roles:
    description: The roles' names, without the collection's.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Check the settings of a later run
  steadystate.k8s.role_variables_info:
    roles: [otel_collector]
"""

RETURN = r""" # """
