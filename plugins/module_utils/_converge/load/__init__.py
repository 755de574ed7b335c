"""Turns files and variables into targets. sources.py reads them, manifests.py checks them, targets.py places them."""
