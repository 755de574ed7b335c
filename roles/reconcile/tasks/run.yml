---
- name: Forget the controllers' earlier results
  ansible.builtin.set_fact:
    "{{ __reconcile_controller }}_result": {}  # noqa: var-naming[no-jinja]
  loop: "{{ __reconcile_plan.controllers }}"
  loop_control:
    loop_var: __reconcile_controller

- name: Check the types of the controllers' variables
  steadystate.k8s.role_variables_info:
    roles: "{{ __reconcile_plan.controllers }}"

# In this pass each module stops where it would make its first request.
- name: Check the controllers' settings
  ansible.builtin.include_role:
    name: "steadystate.k8s.{{ __reconcile_controller }}"
    rolespec_validate: false
    apply:
      environment:
        STEADYSTATE_CHECK_SETTINGS_ONLY: "true"
  loop: "{{ __reconcile_plan.controllers }}"
  loop_control:
    loop_var: __reconcile_controller

- name: Reach the cluster
  steadystate.k8s.cluster_info:
  register: __reconcile_cluster

- name: Take the lease
  steadystate.k8s.lease:
    namespace: "{{ __reconcile_plan.lease.namespace }}"
    name: "{{ __reconcile_plan.lease.name }}"
    holder: "{{ __reconcile_plan.lease.holder }}"
    duration: "{{ __reconcile_plan.lease.duration }}"
  register: __reconcile_lease
  changed_when: false
  diff: false
  when: __reconcile_plan.lease | length > 0

- name: Run each controller
  ansible.builtin.include_tasks: controller.yml
  loop: "{{ __reconcile_plan.controllers }}"
  loop_control:
    loop_var: __reconcile_controller
  when: __reconcile_lease.acquired | default(true)

- name: Check that the namespaces which gave nothing exist
  steadystate.k8s.namespace_info:
    namespaces: "{{ __reconcile_plan.namespaces }}"
    controllers: "{{ __reconcile_plan.controllers }}"
  register: __reconcile_namespaces
  when: __reconcile_plan.namespaces | length > 0 and __reconcile_lease.acquired | default(true)
