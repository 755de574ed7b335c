"""Carries plans out. writer.py works on one object, and batch.py on many at once."""
