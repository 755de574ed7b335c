---
scenario:
  name: vmoperator_cleanup
