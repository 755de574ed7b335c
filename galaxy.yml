---
namespace: steadystate
name: k8s
version: 0.3.0
readme: README.md
authors:
  - The steadystate.k8s contributors
description: Apply manifests and charts, and run VictoriaMetrics, KServe and Spark metrics and virtual machines on Kubernetes with no operator.
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - kubernetes
  - monitoring
  - opentelemetry
  - prometheus
  - victoriametrics
  - virtualization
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
