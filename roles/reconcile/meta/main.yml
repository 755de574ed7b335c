---
galaxy_info:
  author: The steadystate.k8s contributors
  description: Runs every enabled controller once, and reports.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  standalone: false
dependencies:
  - role: steadystate.k8s.check_variables
    __check_variables_role: reconcile
    __check_variables_on_failure: refused.yml
