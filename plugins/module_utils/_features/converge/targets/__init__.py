"""Turns documents into targets. manifests.py checks them, placement.py places them, and tuning.py applies the rules."""
