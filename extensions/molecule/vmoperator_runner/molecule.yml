---
scenario:
  name: vmoperator_runner
