"""The model behind test_nothing_is_lost.py. It imports nothing of the product, so that it can judge it.

model.py holds what the user has declared, and steps.py and strangers.py change things at random. snapshot.py reads
the cluster, oracle.py judges one run by the snapshots around it, and episode.py ties them together.
"""
