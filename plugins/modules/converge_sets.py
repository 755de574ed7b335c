# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: converge_sets
short_description: Run converge for several sets, in order
version_added: 0.2.0
description:
  - The task of the role P(steadystate.k8s.converge#role). It runs M(steadystate.k8s.converge) once for each set, and merges the results.
  - Every set's options and manifests are checked before the first request. A chart needs the cluster, and is rendered in its turn.
  - All sets are applied, and then pruned, so an object can move from one set to another. A set that fails stops the later ones, and the prune.
  - A C(max_deletions) that the sets share counts for the whole task.
  - In check mode a set knows what the earlier ones would have created and deleted.
  - The C(module_defaults) of M(steadystate.k8s.converge) apply to each set.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  sets:
    description:
      - Mappings of the options of M(steadystate.k8s.converge), which are run in order.
      - Each names its own manifests and its own C(apply_set), and takes the common value of any other option that it leaves out.
    type: list
    elements: dict
    default: []
  common:
    description: Options of M(steadystate.k8s.converge) for every set. Without O(sets), it is run once with these.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Apply the namespace, and then what is in it
  steadystate.k8s.converge_sets:
    common: {namespace: default, prune: true}
    sets:
      - apply_set: base
        definition: {apiVersion: v1, kind: Namespace, metadata: {name: staged}}
      - apply_set: settings
        definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: staged}}
"""

RETURN = r"""
summary:
  description: The sum over the sets. The other results of M(steadystate.k8s.converge) are added up or joined likewise.
  returned: always
  type: dict
sets:
  description: For each set its C(apply_set), its C(summary), and a C(status) of V(ok), V(changed), V(failed) or V(not_run).
  returned: with O(sets), once they have passed the checks
  type: list
  elements: dict
"""
