"""The property test of VMs.

model.py    what the user wants of a VM, and what it has been seen to have
steps.py    what users and nodes do
oracle.py   what must hold afterwards
episode.py  the runs in between, which may be narrowed, forbidden, killed or delayed
"""
