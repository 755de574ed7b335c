"""Runs the controllers together: which there are, their variables, and a run's outcome, metrics and drift report."""
