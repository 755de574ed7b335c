"""Who owns which field of an object, and how two objects merge and differ."""
