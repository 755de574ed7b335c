---
scenario:
  name: victoriametrics_convert
