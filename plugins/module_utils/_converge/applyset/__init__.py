"""Sets of objects. parent.py finds the members, membership.py labels them, and pruning.py decides their fate."""
