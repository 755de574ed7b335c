---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Keep VictoriaMetrics objects in step with Prometheus operator objects
  steadystate.k8s.victoriametrics_convert:
    namespaces: "{{ victoriametrics_convert_namespaces }}"
    owner_references: "{{ victoriametrics_convert_owner_references }}"
    adopt: "{{ victoriametrics_convert_adopt }}"
    prune: "{{ victoriametrics_convert_prune }}"
    state: "{{ victoriametrics_convert_state }}"
    drop_label_prefixes: "{{ victoriametrics_convert_drop_label_prefixes }}"
    drop_annotation_prefixes: "{{ victoriametrics_convert_drop_annotation_prefixes }}"
    argocd_ignore: "{{ victoriametrics_convert_argocd_ignore }}"
    kinds: "{{ victoriametrics_convert_kinds }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: victoriametrics_convert_result
