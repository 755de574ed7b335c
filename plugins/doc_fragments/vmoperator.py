"""Documentation of the options that the modules for running VMs share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  runner_data_storage_class:
    description: The storage class of each VM's data claim. Unset, it is the cluster's default.
    type: str
  cpu_overcommit:
    description: A pod requests the VM's C(currentCpus) divided by this, unless the VM has C(spec.resources).
    type: float
    default: 2
  ram_overcommit:
    description: A pod requests the VM's C(currentRam) divided by this, unless the VM has C(spec.resources).
    type: float
    default: 1.25
  load_balancer_service:
    description:
      - Whether each VM with a SPICE display gets a Service of the type LoadBalancer. While it is off, no Service is touched.
      - A mapping, even an empty one, turns it on, and may give the Services C(labels) and C(annotations).
    type: raw
    default: false
  logging_properties:
    description: The runner's C(logging.properties), for VMs that have none of their own.
    type: str
  allowed_images:
    description: Shell patterns, of which a VM's whole image name must match one. The image runs as root on the node.
    type: list
    elements: str
    default: ["ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-*"]
  allowed_bridges:
    description: The node's bridges to which a VM may connect.
    type: list
    elements: str
    default: [br0]
  allowed_ports:
    description: The lowest and the highest port of the node that a VM's display may take.
    type: list
    elements: int
    default: [5800, 5999]
  allowed_cdrom_urls:
    description: The prefixes of the URLs from which a VM may read a CD. End each with a slash.
    type: list
    elements: str
    default: []
  allow:
    description: What else the authors of VMs may use.
    type: list
    elements: str
    choices:
      logging: C(spec.loggingProperties), whose handlers can write files and open sockets.
      node_name: C(spec.nodeName), which ignores a node's taints.
      user_network: A network of the type C(user), which reaches the node's loopback.
      open_console: A console with no password.
      volume_sources: A disk that names a volume, selects one or copies one.
      service_metadata: Labels and annotations for the VM's Service, which can choose its address.
    default: []
"""

    PASSWORD = r"""
options:
  password_validity:
    description: For how many seconds a console's new password opens it, from 1 to 86400. Only M(steadystate.k8s.vmoperator_console) makes one.
    type: int
    default: 60
"""

    ONE_VM = r"""
options:
  namespace:
    description: The VM's namespace. Unset, it is the service account's, and outside a pod an error.
    type: str
  name:
    description: The VM's name.
    type: str
    required: true
  user:
    description:
      - Who asks. They have the VM's grants, and those of the pool from which it is assigned to them.
      - With neither this nor O(roles), no grant is checked.
    type: str
  roles:
    description: The roles of whoever asks.
    type: list
    elements: str
    default: []
"""
