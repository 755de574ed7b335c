"""The one result shape. report.py collects the rows, diffs.py renders them, and masking.py hides Secret values."""
