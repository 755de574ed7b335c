---
resources:
  - ../base
namePrefix: staging-
