"""Decides what each object needs, and writes nothing. It starts at observe.py, and goes on to planner.py."""
