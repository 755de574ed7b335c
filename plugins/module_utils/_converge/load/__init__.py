"""Turns files and variables into targets. It starts at sources.py; manifests.py checks each, and targets.py places it."""
