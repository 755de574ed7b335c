"""ApplySets. parent.py finds the members, membership.py labels them, and pruning.py removes those that left."""
