---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Make a cluster match any manifests, writing only what differs
    description: Runs M(steadystate.k8s.converge), and leaves its result in C(converge_result).
    options:
      converge_definition:
        description:
          - A manifest, a list of manifests, or YAML text. For more than a few dozen objects C(converge_src) is much faster.
        type: raw
      converge_src:
        description:
          - Files and folders on the controller. Folders are read at any depth, for C(.yaml), C(.yml) and C(.json) files.
          - Relative paths are looked up as for M(ansible.builtin.copy). Files are never templated.
        type: list
        elements: str
        default: []
      converge_template:
        description:
          - Files and folders on the controller, rendered by Ansible with the task's variables.
          - A folder gives its C(.j2) files rendered, and its plain manifests as they are.
        type: list
        elements: str
        default: []
      converge_kustomize:
        description:
          - Folders on the controller, built by C(kustomize), or else by C(kubectl kustomize). Their C(helmCharts) are built
            too.
        type: list
        elements: str
        default: []
      converge_helm:
        description:
          - Charts, which become real Helm releases in C(converge_namespace). Helm 3 or 4 renders them, and their hooks run
            as in Helm.
          - If the chart and its values are those of the deployed revision, there is no new revision, and only drift is repaired.
          - M(steadystate.k8s.converge) describes its keys.
        type: list
        elements: dict
      converge_kind:
        description:
          - With C(converge_name), one object, which needs no manifest. The kind may be named as kubectl takes it.
          - Such an object is created if it is missing, and is otherwise left as it is. With a manifest, C(converge_api_version),
            C(converge_kind) and C(converge_name) fill in what that leaves out.
        type: str
        default: ""
      converge_name:
        description:
          - The name of the object.
        type: str
        default: ""
      converge_api_version:
        description:
          - The API version of C(converge_kind). Without it, the first group that has the kind is taken.
        type: str
        default: ""
      converge_expect_plan:
        description:
          - The RV(plan) of a preview. If the task would now change anything else, it fails before its first write.
          - An empty value is an error, and a task with nothing to do passes.
        type: str
      converge_rollback_on_failure:
        description:
          - Whether a release whose upgrade fails goes back to its last deployed revision. The task fails all the same.
        type: bool
        default: false
      converge_create_namespace:
        description:
          - Whether to create C(converge_namespace) if it is missing. It is no member of the set, and is never deleted.
        type: bool
        default: false
      converge_namespace:
        description:
          - Namespace of the objects that name none, and of the parent of C(converge_apply_set). Objects fall back on the
            context's.
        type: str
        default: ""
      converge_namespaces:
        description:
          - If given, an object in any other namespace is an error, and no namespaced kind is read across the cluster.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      converge_state:
        description:
          - Whether the objects should exist.
          - V(patched) sets the given fields on objects that exist, and skips the others with a warning. It never creates,
            adopts or recreates an object, and removes only the fields that are null.
          - With C(converge_apply_set), V(absent) takes only what the set holds. Without, it deletes whatever the input names.
        type: str
        choices:
          - present
          - absent
          - patched
        default: present
      converge_strategy:
        description:
          - V(apply) leaves the fields that the manifest does not name.
          - V(replace) also removes what others added outside C(metadata) and C(status). Values that the cluster allocated
            stay.
        type: str
        choices:
          - apply
          - replace
        default: apply
      converge_compare:
        description:
          - V(auto) asks the server only about objects whose C(managedFields) do not prove them unchanged.
          - V(server) sends a dry run for every object, and so also sees a mutating policy that was installed later.
        type: str
        choices:
          - auto
          - server
        default: auto
      converge_field_manager:
        description:
          - The name under which the fields are owned. Two tasks that each declare a part of one object need two names.
          - With C(converge_state=patched) the default becomes V(steadystate-patch), so that a task with the whole object
            keeps those fields.
        type: str
        default: steadystate
      converge_force_conflicts:
        description:
          - Whether to take back a declared field that someone else changed. If not, the object fails.
        type: bool
        default: true
      converge_adopt_managers:
        description:
          - Managers whose fields become ours, so that what the manifest lacks is removed. Shell patterns such as V(kubectl-*)
            are allowed.
          - Client-side apply is adopted without being named, unless the task has a C(converge_field_manager) of its own or
            the manifest has nothing outside C(metadata).
        type: list
        elements: str
        default: []
      converge_owner_reference:
        description:
          - An owner for every object, with C(apiVersion), C(kind), C(name), and optionally C(uid), C(controller) and C(blockOwnerDeletion).
          - Without C(uid) the owner is looked up. A namespaced owner can own objects of its own namespace alone.
        type: dict
        default: {}
      converge_apply_set:
        description:
          - Name of the set that the objects belong to. It needs C(converge_namespace).
        type: str
        default: ""
      converge_prune:
        description:
          - Whether to delete what C(converge_apply_set) applied earlier and the input no longer has. Nothing is pruned after
            a failure.
          - Namespaces, CustomResourceDefinitions, volumes, claims and objects annotated C(steadystate.k8s/keep=true) are
            spared, also where a pruned object owns them. From an object that someone else made, only the set's own fields
            are removed.
        type: bool
        default: false
      converge_allow_empty:
        description:
          - Whether C(converge_prune) may delete although the input has no objects, or C(converge_src) has an empty file,
            a folder with no manifest, a link to nothing or a template.
        type: bool
        default: false
      converge_max_deletions:
        description:
          - If the run would prune, recreate or delete more objects than this, it fails before the first delete, and names
            them.
        type: int
      converge_delete_contents:
        description:
          - Whether a CustomResourceDefinition may be deleted although it has objects outside the input and the set, and a
            Namespace although it holds a kept object or a member of another set. If not, the task fails before its first
            delete, and names them.
        type: bool
        default: false
      converge_rules:
        description:
          - Settings for some of the objects. Where several rules match an object, the later one wins.
          - M(steadystate.k8s.converge) describes its keys.
        type: list
        elements: dict
        default: []
      converge_validate_first:
        description:
          - Whether to send a dry run of every change first, and to write nothing if one is refused.
        type: bool
        default: false
      converge_restart_on_config_change:
        description:
          - Whether to roll a Deployment, StatefulSet or DaemonSet when a ConfigMap or Secret of the input that it uses changes.
        type: bool
        default: false
      converge_ignore_fields:
        description:
          - Fields whose value counts on create only, as dotted paths or JSON Pointers. C(*) stands for any key or list item.
        type: list
        elements: str
        default: []
      converge_recreate:
        description:
          - Whether to delete an object and create it again when an immutable field changes and its successor is valid.
        type: bool
        default: false
      converge_wait:
        description:
          - Whether to wait until the objects are ready (a Job, until it completes), or gone.
        type: bool
        default: false
      converge_wait_timeout:
        description:
          - Seconds to wait.
        type: int
        default: 120
      converge_concurrency:
        description:
          - Requests in flight at once, from 1 to 64.
        type: int
        default: 8
      converge_return_objects:
        description:
          - Whether to return the objects in RV(objects).
        type: bool
        default: false
      converge_sets:
        description:
          - Mappings of the options of M(steadystate.k8s.converge), which are run in order.
          - Each names its own manifests and its own C(apply_set), and takes the common value of any other option that it
            leaves out.
        type: list
        elements: dict
        default: []
