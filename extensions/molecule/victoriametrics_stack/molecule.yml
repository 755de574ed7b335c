---
scenario:
  name: victoriametrics_stack
