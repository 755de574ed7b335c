---
# The collection that this folder lies in. In a repository of your own, name its git URL instead: see docs/awx.md.
collections:
  - name: ../..
    type: dir
