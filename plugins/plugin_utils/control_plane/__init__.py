"""A throwaway Kubernetes control plane on loopback. Start with `server`.

It judges the rest of the collection in tests, and so imports none of it.
"""
