# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: molecule
short_description: Point a molecule scenario's steps at its throwaway control plane
version_added: 0.3.0
description:
  - The playbook C(steadystate.k8s.molecule_create) writes this plugin's file into the scenario's inventory. You do not write one yourself.
  - It adds no host. It sets E(KUBECONFIG) for the run, unsets the variables that would lead to another cluster, and puts C(kubectl) on the path.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [steadystate.k8s.molecule]
  kubeconfig:
    description: The control plane's kubeconfig.
    type: path
    required: true
  kubectl_folder:
    description: The folder that holds C(kubectl).
    type: path
    required: true
"""

import os
from pathlib import Path
from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin

from ..plugin_utils.control_plane.environment import confined


class InventoryModule(BaseInventoryPlugin):  # type: ignore[misc]
    NAME = "steadystate.k8s.molecule"

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        # An inventory is read before any task starts, so every module, lookup and command of the run inherits this.
        wanted = confined(os.environ, Path(self.get_option("kubeconfig")), Path(self.get_option("kubectl_folder")))
        for name in set(os.environ) - set(wanted):
            del os.environ[name]
        os.environ.update(wanted)
