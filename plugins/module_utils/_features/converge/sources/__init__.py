"""Reads and renders the input. inputs.py is the way in."""
