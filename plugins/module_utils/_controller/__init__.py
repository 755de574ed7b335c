"""What every feature shares.

controller.py   what a feature declares: how to check its settings, how to run, and the RBAC that it needs
context.py      what one run of a controller gets: the cluster, the report, and its namespaces
index.py        the live objects that a run has listed
watching.py     when a controller that waits should look again
status.py       writing a status
volumes.py      growing a PersistentVolumeClaim
sync.py         the loop for a controller that generates objects from other objects
"""
