---
resources:
  - banner.yaml
