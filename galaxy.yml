---
namespace: steadystate
name: k8s
version: 0.2.0
readme: README.md
authors:
  - The steadystate.k8s contributors
description: The work of several Kubernetes operators from a playbook, on one diff-based engine.
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - kubernetes
  - monitoring
build_ignore:
  - .ansible
  - .ansible-lint
  - .ci
  - .gitignore
  - .*_cache
  - .venv*
  - "*.tar.gz"
  - build
  - extensions
  - Makefile
  - pyproject.toml
  - requirements
  - tests
  - tools
