---
scenario:
  name: converge
  test_sequence:
    - converge
    - idempotence
    - verify
