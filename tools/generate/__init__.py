"""Writes the files that follow from the modules' documentation."""
