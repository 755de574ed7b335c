---
- name: Keep the lease
  ignore_errors: false
  block:
    - name: Renew the lease
      steadystate.k8s.lease:
        namespace: "{{ __reconcile_plan.lease.namespace }}"
        name: "{{ __reconcile_plan.lease.name }}"
        holder: "{{ __reconcile_plan.lease.holder }}"
        duration: "{{ __reconcile_plan.lease.duration }}"
        renew_only: true
      register: __reconcile_renewal
      changed_when: false
      diff: false

    - name: Stop if the lease is lost
      ansible.builtin.fail:
        msg: >-
          This run lost the lease to {{ __reconcile_renewal.holder or 'another run' }}, and stops before {{ __reconcile_controller }}.
          If its controllers are slow, raise reconcile_lease_duration.
      when: not __reconcile_renewal.acquired

- name: Run the controller {{ __reconcile_controller }}
  ansible.builtin.include_tasks: "{{ __reconcile_controller_tasks }}"
