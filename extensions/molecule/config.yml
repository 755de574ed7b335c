---
# Shared by every scenario. `make molecule` starts the API server and points KUBECONFIG at it.
prerun: false
scenario:
  test_sequence:
    - prepare
    - converge
    - idempotence
    - verify
