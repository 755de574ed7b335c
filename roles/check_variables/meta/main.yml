---
galaxy_info:
  author: The steadystate.k8s contributors
  description: Checks another role's variables without quoting a secret.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  standalone: false
allow_duplicates: true
dependencies: []
