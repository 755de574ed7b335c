"""Compares our verdict on whole objects with that of the real programs, which are started on what we would write.

seeds.yaml     valid objects
mutations.py   changes one field or token of a seed
judges.py      the two verdicts
reasons.py     what we refuse on purpose although the program starts, and what only the pod can know
"""
