---
# Written by `make generate`. Edit the module or the registry, not this file.
- name: Run VM-Operator's VMs without its manager
  steadystate.k8s.vmoperator_runner:
    namespace: "{{ vmoperator_runner_namespace or omit }}"
    namespaces: "{{ vmoperator_runner_namespaces }}"
    names: "{{ vmoperator_runner_names }}"
    runner_data_storage_class: "{{ vmoperator_runner_runner_data_storage_class or omit }}"
    cpu_overcommit: "{{ vmoperator_runner_cpu_overcommit }}"
    ram_overcommit: "{{ vmoperator_runner_ram_overcommit }}"
    load_balancer_service: "{{ vmoperator_runner_load_balancer_service }}"
    logging_properties: "{{ vmoperator_runner_logging_properties or omit }}"
    allowed_images: "{{ vmoperator_runner_allowed_images }}"
    allowed_bridges: "{{ vmoperator_runner_allowed_bridges }}"
    allowed_ports: "{{ vmoperator_runner_allowed_ports }}"
    allowed_cdrom_urls: "{{ vmoperator_runner_allowed_cdrom_urls }}"
    allow: "{{ vmoperator_runner_allow }}"
    password_validity: "{{ vmoperator_runner_password_validity }}"
    missing_crds: "{{ __reconcile_missing_crds | default('fail') }}"
  register: vmoperator_runner_result
