---
# Written by `make generate`. Edit the module or the registry, not this file.
vmoperator_runner_namespace: ""
vmoperator_runner_namespaces: "{{ reconcile_namespaces | default([]) }}"
vmoperator_runner_names: []
vmoperator_runner_runner_data_storage_class: ""
vmoperator_runner_cpu_overcommit: 2
vmoperator_runner_ram_overcommit: 1.25
vmoperator_runner_load_balancer_service: false
vmoperator_runner_logging_properties: ""
vmoperator_runner_allowed_images:
  - ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-*
vmoperator_runner_allowed_bridges:
  - br0
vmoperator_runner_allowed_ports:
  - 5800
  - 5999
vmoperator_runner_allowed_cdrom_urls: []
vmoperator_runner_allow: []
vmoperator_runner_password_validity: 60
