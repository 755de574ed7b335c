"""The model behind test_nothing_is_lost.py. It imports nothing of the product, so that it is independent.

model.py holds what the user has declared, and steps.py and other_users.py change things at random. snapshot.py reads
the cluster, and promises.py says what a task is to do with it. oracle.py checks one run against the snapshots around
it, and episode.py ties them together.
"""
