---
- name: Keep the lease
  when: __reconcile_lease.acquired | default(false)
  ansible.builtin.include_tasks: renew.yml

# A failure is in the role's registered result, and fails the run once the others have had their turn.
- name: Run the controller {{ __reconcile_controller }}
  ansible.builtin.include_role:
    name: "steadystate.k8s.{{ __reconcile_controller }}"
    rolespec_validate: false  # run.yml has done that
    apply:
      ignore_errors: true
      environment:
        STEADYSTATE_REPORT_SEEN_NAMESPACES: "true"
  vars:
    __reconcile_missing_crds: skip
