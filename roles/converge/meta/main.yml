---
galaxy_info:
  author: The steadystate.k8s contributors
  description: Makes a cluster match your own manifests.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  standalone: false
dependencies:
  - role: steadystate.k8s.check_variables
    __check_variables_role: converge
