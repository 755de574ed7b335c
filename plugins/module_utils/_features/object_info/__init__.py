"""Reads any objects, for the module object_info and the lookup `objects`."""
