---
# Shared by every scenario. `make molecule` starts the control plane and points KUBECONFIG at it.
prerun: false
scenario:
  test_sequence:
    - destroy  # forgets that an earlier run prepared a server which is gone
    - prepare
    - converge
    - idempotence
    - verify
