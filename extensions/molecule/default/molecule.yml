---
scenario:
  name: default
  test_sequence:
    - create
    - destroy
