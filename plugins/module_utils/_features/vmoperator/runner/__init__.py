"""Runs VM-Operator's virtual machines without its manager.

The rules, which make no request:

settings.py      what the administrator chooses, and allows
spec.py          a VM's spec with checked types and the CRD's defaults
existing.py      the children's labels, and what a namespace already holds
guards.py        why a VM is refused
record.py        what is remembered of a VM
identity.py      its MAC addresses and its instance-id
disks.py         what a change would cost its disks
config.py        the runner's configuration
config_file.py   that configuration as text
children.py      the objects that a VM needs
pods.py          what is to become of a pod that exists
differences.py   what waits for a VM's next start, and what may change in a PVC
offline.py       the children, for the filter
access.py        who may act on a VM, and what a console's file holds

The requests:

reading.py       lists a namespace, or reads one VM with its children
child_objects.py each kind of write, and how it is reported
reconciler.py    brings one VM's children in step
controller.py    does so for each VM of each namespace
actions.py       start, stop, reset, CPUs and RAM
console.py       hands out a console
"""
