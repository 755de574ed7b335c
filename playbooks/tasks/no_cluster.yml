---
- name: Check reconcile_hosts and the limit  # noqa: run-once[task]
  steadystate.k8s.reconcile_plan:
  run_once: true
