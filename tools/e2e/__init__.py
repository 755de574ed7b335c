"""A cluster with one real node, whose kubelet runs in a QEMU guest. `make e2e` runs tests/e2e on it."""
