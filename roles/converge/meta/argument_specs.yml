---
argument_specs:
  main:
    short_description: Make a cluster match your own manifests
    description: Runs M(steadystate.k8s.converge), and leaves its result in C(converge_result).
    options:
      converge_src:
        description: Files and folders on the controller.
        type: list
        elements: str
        default: []
      converge_definition:
        description: A manifest, a list of manifests, or YAML text.
        type: raw
      converge_namespace:
        description: Namespace of the objects that name none, and of the parent of the set.
        type: str
        default: ""
      converge_namespaces:
        description: The only namespaces that objects may be in. It follows C(reconcile_namespaces); empty means any.
        type: list
        elements: str
        default: []
      converge_state:
        description: Whether the objects should exist. C(patched) only sets fields on those that do.
        type: str
        choices: [present, absent, patched]
        default: present
      converge_strategy:
        description: C(replace) also removes what others added.
        type: str
        choices: [apply, replace]
        default: apply
      converge_compare:
        description: C(server) sends a dry run for every object.
        type: str
        choices: [auto, server]
        default: auto
      converge_field_manager:
        description: The name under which the fields are owned.
        type: str
        default: steadystate
      converge_force_conflicts:
        description: Whether to take back a declared field that someone else changed.
        type: bool
        default: true
      converge_adopt_managers:
        description: Managers whose fields become ours, as names or shell patterns.
        type: list
        elements: str
        default: []
      converge_owner_reference:
        description: An owner for every object.
        type: dict
        default: {}
      converge_apply_set:
        description: Name of the set that the objects belong to.
        type: str
        default: ""
      converge_prune:
        description: Whether to delete what the set applied earlier and the input no longer has.
        type: bool
        default: false
      converge_allow_empty:
        description: Whether to prune when the input, or a part of C(converge_src), has no objects.
        type: bool
        default: false
      converge_max_deletions:
        description: The most objects that a run may prune, recreate or delete.
        type: int
      converge_rules:
        description: Settings for some of the objects.
        type: list
        elements: dict
        default: []
      converge_ignore_fields:
        description: Fields whose value counts on create only.
        type: list
        elements: str
        default: []
      converge_recreate:
        description: Whether to delete an object and create it again when an immutable field changes.
        type: bool
        default: false
      converge_wait:
        description: Whether to wait until the objects are ready, or gone.
        type: bool
        default: false
      converge_wait_timeout:
        description: Seconds to wait.
        type: int
        default: 120
      converge_concurrency:
        description: Requests in flight at once.
        type: int
        default: 8
      converge_return_objects:
        description: Whether the result holds the objects.
        type: bool
        default: false
