---
# Written by `make generate`. Edit the module or the registry, not this file.
galaxy_info:
  author: The steadystate.k8s contributors
  description: Count Spark's executors and applications.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  standalone: false
dependencies:
  - role: steadystate.k8s.check_variables
    __check_variables_role: spark_executor_metrics
