"""Runs the engine's tests on other releases of Kubernetes and ansible-core than the usual ones."""
