"""A throwaway kube-apiserver and etcd on loopback, for the demo, the tests and the benchmarks."""
