---
vmoperator_cleanup_namespace: ""
vmoperator_cleanup_namespaces: "{{ reconcile_namespaces | default([]) }}"
