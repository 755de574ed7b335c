---
# Written by `make generate`. Edit the module or the registry, not this file.
victoriametrics_convert_namespaces: "{{ reconcile_namespaces | default([]) }}"
victoriametrics_convert_owner_references: false
victoriametrics_convert_adopt: false
victoriametrics_convert_prune: false
victoriametrics_convert_state: present
victoriametrics_convert_drop_label_prefixes: []
victoriametrics_convert_drop_annotation_prefixes: []
victoriametrics_convert_argocd_ignore: false
victoriametrics_convert_kinds: []
