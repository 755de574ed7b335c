"""What to use in place of each option of kubernetes.core.k8s that converge lacks."""

from __future__ import annotations

_NO_NAME = "Give the object a name. To roll its pods when a ConfigMap or Secret changes, use restart_on_config_change."
_SELECTING = "Use apply_set with prune, or read the objects with object_info and give them as definition."

ADVICE = {
    **dict.fromkeys(("api", "version"), "Use api_version."),
    **dict.fromkeys(("resource_definition", "inline"), "Use definition."),
    **dict.fromkeys(("label_selectors", "delete_all", "all"), _SELECTING),
    **dict.fromkeys(("append_hash", "generate_name"), _NO_NAME),
    "apply": "Leave it out, since server-side apply is always used. To set only some fields, use state=patched.",
    "continue_on_error": "Leave it out. The other objects always go on, and the task fails at its end.",
    "delete_options": "Leave it out. Deletes carry preconditions, and the task chooses the propagation policy.",
    "force": "Use strategy=replace, or recreate for immutable fields.",
    "hidden_fields": "Leave it out. Secret values and the server's own metadata are always hidden.",
    "merge_type": "Leave it out, since the server merges lists by their keys. For a few fields, use state=patched.",
    "persist_config": "Leave it out. Refreshed OIDC tokens are always saved.",
    "proxy_headers": "Put the credentials in the URL of proxy.",
    "server_side_apply": "Use field_manager and force_conflicts, since server-side apply is always used.",
    "validate": "Leave it out, since the server always validates. To check all objects first, use validate_first.",
    "wait_condition": "Use rules, as in [{match: {}, wait_for: {condition: Ready}}].",
    "wait_sleep": "Leave it out. The task watches, and does not poll.",
}
