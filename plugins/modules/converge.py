# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: converge
short_description: Make a cluster match any manifests, writing only what differs
version_added: 0.1.0
description:
  - Applies objects by server-side apply, in the order they need, and reports exactly what changed.
  - An object that needs nothing costs no request of its own. Malformed input fails the task before anything is written.
  - Secret values never reach the result, the diff or the log.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
extends_documentation_fragment:
  - steadystate.k8s.cluster
options:
  definition:
    description: A manifest, a list of manifests, or YAML text. For more than a few dozen objects O(src) is much faster.
    type: raw
  src:
    description:
      - Files and folders on the controller. Folders are read at any depth, for C(.yaml), C(.yml) and C(.json) files.
      - Relative paths are looked up as for M(ansible.builtin.copy). Files are never templated.
    type: list
    elements: path
  template:
    description:
      - Files and folders on the controller, rendered by Ansible with the task's variables.
      - A folder gives its C(.j2) files rendered, and its plain manifests as they are.
    type: list
    elements: path
    version_added: 0.2.0
  kustomize:
    description: Folders on the controller, built by C(kustomize), or else by C(kubectl kustomize). Their C(helmCharts) are built too.
    type: list
    elements: path
    version_added: 0.2.0
  helm:
    description:
      - Charts, which become real Helm releases in O(namespace). Helm 3 or 4 renders them, and their hooks run as in Helm.
      - If the chart and its values are those of the deployed revision, there is no new revision, and only drift is repaired.
    type: list
    elements: dict
    version_added: 0.2.0
    suboptions:
      chart:
        description: >-
          A folder, an archive, an C(oci://) reference, C(repository/name), or a name in the given repository.
          It is not needed to roll back or to uninstall.
        type: str
      release:
        description: The name of the release.
        type: str
        required: true
      version:
        description: The chart's version. Without it, Helm takes the newest.
        type: str
      repo:
        description: The URL of a chart repository.
        type: str
      values:
        description: Values, which win over those of the files.
        type: dict
      values_files:
        description: Files of values, which may be encrypted with Ansible Vault. A later one wins.
        type: list
        elements: path
      patches:
        description: Changes to what the chart renders, hooks included, as in a kustomization. They need C(kustomize) or C(kubectl).
        type: list
        elements: dict
        version_added: 0.3.0
        suboptions:
          patch:
            description: A strategic merge patch or a JSON patch, as data or as YAML text.
            type: raw
            required: true
          target:
            description:
              - Which objects to patch, by C(group), C(version), C(kind), C(name), C(namespace), C(labelSelector) and C(annotationSelector).
              - Without it, a strategic merge patch goes by its own kind and name.
            type: dict
      username:
        description: The user of a private repository or an OCI registry.
        type: str
        version_added: 0.3.0
      password:
        description: That user's password.
        type: str
        version_added: 0.3.0
      ca_file:
        description: The CA certificate of the repository or registry, as a file on the controller.
        type: path
        version_added: 0.3.0
      force_upgrade:
        description: Whether to make a new revision even if the chart and its values have not changed.
        type: bool
        version_added: 0.3.0
      revision:
        description: A recorded revision to roll back to. A second run changes nothing.
        type: int
        version_added: 0.3.0
  kind:
    description:
      - With O(name), one object, which needs no manifest. The kind may be named as kubectl takes it.
      - Such an object is created if it is missing, and is otherwise left as it is. With a manifest, O(api_version), O(kind) and
        O(name) fill in what that leaves out.
    type: str
    version_added: 0.3.0
  name:
    description: The name of the object.
    type: str
    version_added: 0.3.0
  api_version:
    description: The API version of O(kind). Without it, the first group that has the kind is taken.
    type: str
    version_added: 0.3.0
  expect_plan:
    description:
      - The RV(plan) of a preview. If the task would now change anything else, it fails before its first write.
      - An empty value is an error, and a task with nothing to do passes.
    type: str
    version_added: 0.3.0
  rollback_on_failure:
    description: Whether a release whose upgrade fails goes back to its last deployed revision. The task fails all the same.
    type: bool
    default: false
    version_added: 0.3.0
  create_namespace:
    description: Whether to create O(namespace) if it is missing. It is no member of the set, and is never deleted.
    type: bool
    default: false
    version_added: 0.3.0
  namespace:
    description: Namespace of the objects that name none, and of the parent of O(apply_set). Objects fall back on the context's.
    type: str
  namespaces:
    description: If given, an object in any other namespace is an error, and no namespaced kind is read across the cluster.
    type: list
    elements: str
    default: []
  state:
    description:
      - Whether the objects should exist.
      - V(patched) sets the given fields on objects that exist, and skips the others with a warning. It never creates, adopts
        or recreates an object, and removes only the fields that are null.
      - With O(apply_set), V(absent) takes only what the set holds. Without, it deletes whatever the input names.
    type: str
    choices: [present, absent, patched]
    default: present
  strategy:
    description:
      - V(apply) leaves the fields that the manifest does not name.
      - V(replace) also removes what others added outside C(metadata) and C(status). Values that the cluster allocated stay.
    type: str
    choices: [apply, replace]
    default: apply
  compare:
    description:
      - V(auto) asks the server only about objects whose C(managedFields) do not prove them unchanged.
      - V(server) sends a dry run for every object, and so also sees a mutating policy that was installed later.
    type: str
    choices: [auto, server]
    default: auto
  field_manager:
    description:
      - The name under which the fields are owned. Two tasks that each declare a part of one object need two names.
      - With O(state=patched) the default becomes V(steadystate-patch), so that a task with the whole object keeps those fields.
    type: str
    default: steadystate
  force_conflicts:
    description: Whether to take back a declared field that someone else changed. If not, the object fails.
    type: bool
    default: true
  adopt_managers:
    description:
      - Managers whose fields become ours, so that what the manifest lacks is removed. Shell patterns such as V(kubectl-*) are allowed.
      - Client-side apply is adopted without being named, unless the task has a O(field_manager) of its own or the manifest has
        nothing outside C(metadata).
    type: list
    elements: str
    default: []
  owner_reference:
    description:
      - An owner for every object, with C(apiVersion), C(kind), C(name), and optionally C(uid), C(controller) and C(blockOwnerDeletion).
      - Without C(uid) the owner is looked up. A namespaced owner can own objects of its own namespace alone.
    type: dict
  apply_set:
    description: Name of the set that the objects belong to. It needs O(namespace).
    type: str
  prune:
    description:
      - Whether to delete what O(apply_set) applied earlier and the input no longer has. Nothing is pruned after a failure.
      - Namespaces, CustomResourceDefinitions, volumes, claims and objects annotated C(steadystate.k8s/keep=true) are spared,
        also where a pruned object owns them. From an object that someone else made, only the set's own fields are removed.
    type: bool
    default: false
  allow_empty:
    description:
      - Whether O(prune) may delete although the input has no objects, or O(src) has an empty file, a folder with no manifest,
        a link to nothing or a template.
    type: bool
    default: false
  max_deletions:
    description: If the run would prune, recreate or delete more objects than this, it fails before the first delete, and names them.
    type: int
    version_added: 0.2.0
  delete_contents:
    description:
      - Whether a CustomResourceDefinition may be deleted although it has objects outside the input and the set, and a Namespace
        although it holds a kept object or a member of another set. If not, the task fails before its first delete, and names them.
    type: bool
    default: false
    version_added: 0.3.0
  rules:
    description: Settings for some of the objects. Where several rules match an object, the later one wins.
    version_added: 0.2.0
    type: list
    elements: dict
    default: []
    suboptions:
      match:
        description: Which objects the rule is for. All of the given keys must match.
        type: dict
        required: true
        suboptions:
          api_version:
            description: A shell pattern for the API version.
            type: str
          kind:
            description: A shell pattern for the kind.
            type: str
          namespace:
            description: A shell pattern for the namespace.
            type: str
          name:
            description: A shell pattern for the name.
            type: str
          labels:
            description: Labels that the manifest must have.
            type: dict
      recreate:
        description: In place of the task's option.
        type: bool
      wait:
        description: In place of the task's option, and of the wait between phases.
        type: bool
      strategy:
        description: In place of the task's option.
        type: str
        choices: [apply, replace]
      ignore_fields:
        description: Added to the task's option.
        type: list
        elements: str
      keep:
        description: Whether the object has the annotation C(steadystate.k8s/keep).
        type: bool
      create_only:
        description: Whether the object has the annotation C(steadystate.k8s/create-only).
        type: bool
      skip:
        description: Whether to leave the object out of the input.
        type: bool
      phase:
        description: Phases are applied in rising order, and each is ready before the next begins. Without a rule an object's phase is 0.
        type: int
      run_once:
        description: Whether a Job runs once for each version of its manifest, even if its TTL removes it. It needs O(apply_set).
        type: bool
      wait_for:
        description: What makes the object ready, in place of the built-in rule. The object is waited for even without O(wait).
        type: dict
        suboptions:
          condition:
            description: The type of a condition in C(status.conditions).
            type: str
          status:
            description: The status that the condition must have, V(True) if it is left out.
            type: raw
          path:
            description: A field, written as in O(ignore_fields).
            type: str
          value:
            description: The value that the field must have.
            type: raw
  validate_first:
    description: Whether to send a dry run of every change first, and to write nothing if one is refused.
    type: bool
    default: false
    version_added: 0.2.0
  restart_on_config_change:
    description: Whether to roll a Deployment, StatefulSet or DaemonSet when a ConfigMap or Secret of the input that it uses changes.
    type: bool
    default: false
    version_added: 0.2.0
  ignore_fields:
    description: Fields whose value counts on create only, as dotted paths or JSON Pointers. C(*) stands for any key or list item.
    type: list
    elements: str
    default: []
  recreate:
    description: Whether to delete an object and create it again when an immutable field changes and its successor is valid.
    type: bool
    default: false
  wait:
    description: Whether to wait until the objects are ready (a Job, until it completes), or gone.
    type: bool
    default: false
  wait_timeout:
    description: Seconds to wait.
    type: int
    default: 120
  concurrency:
    description: Requests in flight at once, from 1 to 64.
    type: int
    default: 8
  return_objects:
    description: Whether to return the objects in RV(objects).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Apply one object
  steadystate.k8s.converge:
    namespace: default
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: greeting
      data:
        text: hello

- name: Keep a folder and the cluster in step, and leave the replica counts to the autoscaler
  steadystate.k8s.converge:
    src: manifests/
    namespace: shop
    apply_set: shop
    prune: true
    ignore_fields:
      - spec.replicas
"""

RETURN = r"""
summary:
  description: How many objects met each outcome.
  returned: always
  type: dict
  sample: {created: 0, updated: 1, recreated: 0, deleted: 0, unchanged: 40, skipped: 0, failed: 0}
changes:
  description: One row for each object that was not unchanged.
  returned: always
  type: list
  elements: dict
  contains:
    action:
      description: One of the keys of RV(summary).
      type: str
    api_version:
      description: The object's API version.
      type: str
    kind:
      description: The object's kind.
      type: str
    namespace:
      description: The object's namespace, or null.
      type: str
    name:
      description: The object's name.
      type: str
    fields:
      description: JSON Pointers of what differs in an updated or recreated object.
      type: list
      elements: str
    managers:
      description: The other field managers whose values an update changed or removed, if there are any.
      type: list
      elements: str
    collected:
      description: The objects that go with a deleted or recreated one, if there are any. At most 200 are named.
      type: list
      elements: str
    spared:
      description: The objects that a deleted or recreated one owned and that stay, if there are any. At most 200 are named.
      type: list
      elements: str
    reason:
      description: A stable word for why the object failed or was skipped.
      type: str
    msg:
      description: The same for people, or a remark on the change.
      type: str
    verified:
      description: Present, and false, on a prediction that the server could not check.
      type: bool
plan:
  description: A digest of what the task changes, or would. Give that of a preview as O(expect_plan).
  returned: unless the task as a whole is refused
  type: str
  version_added: 0.3.0
  sample: p-3f9c1d0b7a52e8c4d610
api:
  description: Requests made.
  returned: always
  type: dict
  sample: {reads: 3, writes: 1, dry_runs: 1, retries: 0}
seconds:
  description: How long the work took.
  returned: always
  type: float
omitted:
  description: How many entries of RV(changes), the diff and the warnings were cut to fit one event.
  returned: under ansible-runner, when the result is very large
  type: dict
releases:
  description: One entry for each chart.
  returned: with O(helm)
  type: list
  elements: dict
  version_added: 0.3.0
  contains:
    name:
      description: The name of the release.
      type: str
    revision:
      description: The number of its latest revision, or 0 if it has none.
      type: int
    action:
      description: V(installed), V(upgraded), V(rolled_back), V(uninstalled) or V(unchanged).
      type: str
    chart:
      description: The chart's name.
      type: str
    version:
      description: The chart's version.
      type: str
    notes:
      description: The chart's notes, with secret values masked.
      type: str
objects:
  description: The objects as they now are, without C(managedFields) and with Secret values masked.
  returned: with O(return_objects)
  type: list
  elements: dict
"""

from ..module_utils._features.converge.controller import CONTROLLER
from ..module_utils._task import Module

MODULE = Module.of_controller("converge", CONTROLLER)


def main() -> None:
    MODULE.main()


if __name__ == "__main__":
    main()
