"""Sidecar collectors, and for a Deployment the rest of the way from its metric to more replicas. Read it in this order.

settings.py     the options
entries.py      the entries of `workloads`
rules.py        the collector's manifest
autoscaling.py  the ScaledObject's manifest
injection.py    the annotations of a Deployment's pod template
policies.py     which live objects are ours
images.py       applies collectors, with an image on which they start
workloads.py    a run with `workloads`
controller.py   a run that discovers InferenceServices
"""
