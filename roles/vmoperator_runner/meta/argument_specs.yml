---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Run VM-Operator's VMs without its manager
    description: Runs M(steadystate.k8s.vmoperator_runner), and leaves its result in C(vmoperator_runner_result).
    options:
      vmoperator_runner_namespace:
        description:
          - The namespace of the VMs and pools. Unset, it is the service account's, and outside a pod an error.
        type: str
        default: ""
      vmoperator_runner_namespaces:
        description:
          - Several namespaces, each run on its own, if C(vmoperator_runner_namespace) is unset. Empty never means everywhere.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      vmoperator_runner_names:
        description:
          - Only the VMs with these names. Empty means all.
        type: list
        elements: str
        default: []
      vmoperator_runner_runner_data_storage_class:
        description:
          - The storage class of each VM's data claim. Unset, it is the cluster's default.
        type: str
        default: ""
      vmoperator_runner_cpu_overcommit:
        description:
          - A pod requests the VM's C(currentCpus) divided by this, unless the VM has C(spec.resources).
        type: float
        default: 2
      vmoperator_runner_ram_overcommit:
        description:
          - A pod requests the VM's C(currentRam) divided by this, unless the VM has C(spec.resources).
        type: float
        default: 1.25
      vmoperator_runner_load_balancer_service:
        description:
          - Whether each VM with a SPICE display gets a Service of the type LoadBalancer. While it is off, no Service is touched.
          - A mapping, even an empty one, turns it on, and may give the Services C(labels) and C(annotations).
        type: raw
        default: false
      vmoperator_runner_logging_properties:
        description:
          - The runner's C(logging.properties), for VMs that have none of their own.
        type: str
        default: ""
      vmoperator_runner_allowed_images:
        description:
          - Shell patterns, of which a VM's whole image name must match one. The image runs as root on the node.
        type: list
        elements: str
        default:
          - ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-*
      vmoperator_runner_allowed_bridges:
        description:
          - The node's bridges to which a VM may connect.
        type: list
        elements: str
        default:
          - br0
      vmoperator_runner_allowed_ports:
        description:
          - The lowest and the highest port of the node that a VM's display may take.
        type: list
        elements: int
        default:
          - 5800
          - 5999
      vmoperator_runner_allowed_cdrom_urls:
        description:
          - The prefixes of the URLs from which a VM may read a CD. End each with a slash.
        type: list
        elements: str
        default: []
      vmoperator_runner_allow:
        description:
          - What else the authors of VMs may use.
        type: list
        elements: str
        choices:
          - logging
          - node_name
          - user_network
          - open_console
          - volume_sources
          - service_metadata
        default: []
      vmoperator_runner_password_validity:
        description:
          - For how many seconds a console's new password opens it, from 1 to 86400. Only M(steadystate.k8s.vmoperator_console)
            makes one.
        type: int
        default: 60
