---
galaxy_info:
  author: The steadystate.k8s contributors
  description: Runs every enabled controller once, and reports.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  standalone: false
dependencies: []
