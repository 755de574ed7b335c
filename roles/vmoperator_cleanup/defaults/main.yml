---
# Written by `make generate`. Edit the module or the registry, not this file.
vmoperator_cleanup_namespace: ""
vmoperator_cleanup_namespaces: "{{ reconcile_namespaces | default([]) }}"
vmoperator_cleanup_missing_pool_grace: 3600
