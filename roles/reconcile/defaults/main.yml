---
reconcile_namespaces: []
